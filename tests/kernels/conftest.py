import pytest

from streamfeat._kernels import topk


@pytest.fixture
def without_bounds():
    """Every query scans the table and scores all of it."""
    topk.use_bounds(False)
    yield
    topk.use_bounds(True)
