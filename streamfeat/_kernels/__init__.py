"""The compiled core: per-token and per-cell loops. Nothing here is public."""

from importlib.util import find_spec

if find_spec(f"{__name__}.per_key") is None:
    raise ImportError(
        f"{__path__[0]} has no compiled code for this Python: run `pip install -e .` in that clone, "
        "or start Python in another folder, where the clone does not shadow the installed streamfeat"
    )
