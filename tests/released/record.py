"""Record what the installed release saves and offers: `python record.py FOLDER`, once for each format."""

import json
import pickle
import shutil
import sys
import tempfile
from pathlib import Path

import released_cases as cases
import released_interface as interface

from streamfeat.engines import kafka


def write_json(path, content):
    lines = (f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in content.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


def record(folder):
    folder.mkdir(parents=True)
    results, others = {}, cases.adapters()
    for name, model in cases.everything().items():
        cases.feed(model, cases.PAST).save(folder / f"{name}.state")
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(model))
        results[name] = [cases.observed(model), cases.observed(cases.feed(model, cases.FUTURE))]
    cases.work(folder / "kafka", cases.PAST)
    with tempfile.TemporaryDirectory() as scratch:
        cases.work(copy := shutil.copytree(folder / "kafka", Path(scratch, "kafka")), cases.FUTURE)
        results["kafka"] = [cases.observed_folder(folder / "kafka"), cases.observed_folder(copy)]
    values = {
        "ranking": cases.feed(cases.estimators()["cooccurrence_plain"], cases.PAST).top_k(),
        "progress": kafka.progress(folder / "kafka"),
    }
    for name, value in (others | values).items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(value))
    for name, adapter in others.items():
        results[name] = [cases.observed_adapter(adapter), cases.observed_adapter(cases.refit(adapter))]
    write_json(folder / "results.json", results | {name: list(value) for name, value in values.items()})
    write_json(folder / "signatures.json", interface.signatures())
    write_json(folder / "flags.json", interface.flags())


if __name__ == "__main__":
    record(Path(sys.argv[1]))
