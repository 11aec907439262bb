"""Run the benchmarks on a corpus and print each result as it comes."""

from __future__ import annotations

import argparse
import importlib
import pkgutil
import platform
from pathlib import Path

from .harness import Corpus


def main() -> None:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    names = [module.name for module in modules if module.name != "harness" and module.name[0] != "_"]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "corpus", nargs="?", type=Path, help="JSON Lines with `text` and `label` (default: the demo's text)"
    )
    parser.add_argument("--only", nargs="+", choices=names, default=names, help="which benchmarks to run")
    parser.add_argument("--limit", type=int, help="use only the first so many documents")
    arguments = parser.parse_args()
    if arguments.corpus and not arguments.corpus.is_file():
        parser.error(f"there is no file {arguments.corpus}")
    corpus = Corpus(arguments.corpus, arguments.limit)
    source = arguments.corpus.name if arguments.corpus else "standard library docstrings"
    print(f"{source}: {len(corpus.rows):,} documents; Python {platform.python_version()}")
    for name in arguments.only:
        print(f"\n{name}")
        for work, result in importlib.import_module(f".{name}", __package__).run(corpus):
            print(f"  {work}: {result}", flush=True)


if __name__ == "__main__":
    main()
