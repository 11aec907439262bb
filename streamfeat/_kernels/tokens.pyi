IDEOGRAPHS: tuple[tuple[int, int], ...]
HANGULS: tuple[tuple[int, int], ...]
SELECTORS: tuple[tuple[int, int], ...]
JOINERS: tuple[tuple[int, int], ...]
JOINTS: str

def scanners() -> list[str]: ...
def use_scanner(name: str) -> None: ...
