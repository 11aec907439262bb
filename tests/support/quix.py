"""The extra `test` leaves Quix Streams out on a Python for which its dependencies have no wheels."""

import importlib.util

import pytest

QUIX_IS_ABSENT = importlib.util.find_spec("quixstreams") is None


def needs_quix():
    """Skip the rest of the test or module if Quix is absent. One that is installed but broken still fails."""
    __tracebackhide__ = True
    if QUIX_IS_ABSENT:
        pytest.skip("needs quixstreams, from the extra `kafka`", allow_module_level=True)
