"""Coverage-guided fuzzing. `.ci/sanitize` builds for it and runs it.

fuzz.py                          lists the targets
fuzz.py TARGET FOLDER [FLAG...]  runs one, keeping its inputs in the folder; the flags are libFuzzer's
"""

import sys
import warnings
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["streamfeat"]):
    import fuzz_states
    import fuzz_targets

TARGETS = {
    target.__name__: lambda data, target=target: target(atheris.FuzzedDataProvider(data))
    for target in fuzz_targets.TARGETS
} | {"load": fuzz_states.load}

if __name__ == "__main__":
    if len(sys.argv) == 1:
        print(*TARGETS)
        sys.exit()
    warnings.simplefilter("ignore")
    name, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    if name == "load":
        fuzz_states.write_seeds(folder)
    atheris.Setup([sys.argv[0], *sys.argv[2:]], TARGETS[name])
    atheris.Fuzz()
