import hypothesis
import pytest

from streamfeat.cli._commands.docstrings import docstrings

pytest.register_assert_rewrite("brute_force")
hypothesis.settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=40)
hypothesis.settings.register_profile("thorough", deadline=None, database=None, max_examples=1500)
hypothesis.settings.load_profile("quick")


@pytest.fixture(scope="session")
def corpus():
    """Real labelled text, cut down to ASCII so that scikit-learn's tokens are the expected ones."""
    rows = list(docstrings())[:600]
    return [text.encode("ascii", "ignore").decode() for text, _ in rows], [label for _, label in rows]


@pytest.fixture(scope="session")
def texts(corpus):
    return corpus[0]


@pytest.fixture(scope="session")
def labels(corpus):
    return corpus[1]
