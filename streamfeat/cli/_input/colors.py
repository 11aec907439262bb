"""The codes that color a log in a terminal. Left in, they would give terms such as `31merror`."""

from __future__ import annotations

import re

ESCAPE = "\x1b"

# ECMA-48's control sequences; its commands, such as a link; and the choice of ASCII that ends `tput sgr0`.
_CODE = re.compile(r"\x1b(?:\[[0-?]*[@-~]|\][^\a\x1b\r\n]*(?:\a|\x1b\\)|\(B)")


def uncolored(text: str) -> str:
    return _CODE.sub("", text) if ESCAPE in text else text
