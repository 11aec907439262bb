IDEOGRAPHS: tuple[tuple[int, int], ...]
HANGULS: tuple[tuple[int, int], ...]
SELECTORS: tuple[tuple[int, int], ...]
JOINERS: tuple[tuple[int, int], ...]
