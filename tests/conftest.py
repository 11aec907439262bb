import json
import signal
from pathlib import Path

import hypothesis
import pytest
from quix import QUIX_IS_ABSENT

pytest.register_assert_rewrite("brute_force")
hypothesis.settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=40)
hypothesis.settings.register_profile("thorough", deadline=None, database=None, max_examples=1500)
hypothesis.settings.load_profile("quick")

# A run in the background or under nohup inherits these as ignored, and would hand that on to its processes.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP"):
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


def pytest_configure(config):
    if QUIX_IS_ABSENT:  # the search for doctests imports every module
        config.option.ignore.append(config.rootpath / "streamfeat" / "engines" / "kafka")


@pytest.fixture(scope="session")
def corpus():
    """Real labelled text, cut down to ASCII so that scikit-learn's tokens are the expected ones.

    It is a fixed copy, because the running Python's own docstrings change with each release.

    """
    lines = (Path(__file__).parent / "fixtures" / "docstrings" / "corpus.jsonl").read_text("ascii")
    rows = [json.loads(line) for line in lines.splitlines()]
    return [text for text, _ in rows], [label for _, label in rows]


@pytest.fixture(scope="session")
def texts(corpus):
    return corpus[0]


@pytest.fixture(scope="session")
def labels(corpus):
    return corpus[1]
