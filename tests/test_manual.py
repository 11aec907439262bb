"""Every example, snippet and `streamfeat` command of the docs runs, and every link leads somewhere."""

import csv
import gzip
import itertools
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet
import pytest
from cli_support import json_lines, run
from engine_data import records
from quix import needs_quix

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# A pattern that each example's output must hold. The warm start needs a broker, so the Kafka tests run it.
EXAMPLES = {
    "collocations": r"By PMI.*By MI.*keyword",
    "drift": r"day 6 +login \(.* shipping \(.* shipping \(",
    "iris": r"As numbers.*petal.*As categories",
    "online_classifier": r"Accuracy: [6-9]\d.*logging: .*logger",
    "polarity": r"fresh \+.*soup.*stale -",
    "sensors": r"after the refit.*half-life 200 +picks sensor11 sensor14",
    "strategies": r"best: Accuracy.*per_label: Accuracy.*diverse: Accuracy",
    "tabular_pipeline": r"\d",
    "watch_logs": r"^09:26 ALERT billing: gateway.*over .*ALERT login: certificate expired.*over ",
}
ROWS = [
    dict.fromkeys(["text", "body", "review"], row["text"])
    | dict.fromkeys(["label", "stars", "topic", "kind", "churned"], row["label"])
    | {"id": row["time"]}
    for row in records(200)
]


def snippets(page, language="python"):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def commands(page):
    """The arguments of each command in the page's shell blocks, then of those in its tables' last cells."""
    lines = "".join(snippets(page, "sh")).replace("\\\n", "").splitlines()
    lines += re.findall(r"\| `([^`]*)` \|$", page.read_text("utf-8"), re.MULTILINE)
    split = [shlex.split(line, comments=True) for line in lines if "streamfeat " in line]
    onward = [words[words.index("streamfeat") + 1 :] for words in split if "streamfeat" in words]
    return [list(itertools.takewhile(lambda word: word not in ("|", ">"), words)) for words in onward]


def service_log():
    return "".join(runpy.run_path(ROOT / "examples" / "watch_logs.py")["log"]()).encode()


def work_without_a_broker(estimator, *, topic, directory, label, **_):
    from streamfeat.engines import kafka

    sink = kafka.Sink(estimator, directory, label=label)
    for offset, row in enumerate(ROWS):
        sink.add(row, None, 0, [], topic, 0, offset)
    sink.flush()


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ["reviews", "customers", "monday", "tuesday", "history"]:
        with open(f"{name}.csv", "w", newline="") as file:
            csv.writer(file).writerows([ROWS[0], *(row.values() for row in ROWS)])
    Path("news.txt").write_text("\n".join(row["text"] for row in ROWS))
    Path("news.jsonl.gz").write_bytes(gzip.compress(json_lines(*ROWS)))
    Path("adult.data").write_text(
        "".join(f"{i % 7}, {i % 3}, {row['label']}\n" for i, row in enumerate(ROWS))
    )
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), "reviews.parquet")
    nested = ({"log": {"message": row["text"]}, "tags": [row["label"]]} for row in ROWS)
    Path("nested.jsonl").write_bytes(json_lines(*nested))
    for i, row in enumerate(ROWS[:10]):
        Path(f"mail/{row['label']}").mkdir(parents=True, exist_ok=True)
        Path(f"mail/{row['label']}/{i}.txt").write_text(row["text"])
    Path("docs/images").mkdir(parents=True)


def test_no_example_is_left_out():
    assert {path.stem for path in ROOT.glob("examples/*.py")} == {*EXAMPLES, "warm_start"}


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(name, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", [name])
    runpy.run_path(ROOT / "examples" / f"{name}.py", run_name="__main__")
    assert re.search(EXAMPLES[name], capsys.readouterr().out, re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if snippets(page)], ids=lambda page: page.name)
def test_snippets(page, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(snippets(page)), "utf-8")
    result = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_commands(page, files, monkeypatch):
    for arguments in commands(page):
        if arguments[0] == "worker":
            needs_quix()
            monkeypatch.setattr("streamfeat.engines.kafka.run", work_without_a_broker)
        done = run(*arguments, stdin=service_log() if "log.message" in arguments else json_lines(*ROWS))
        assert done.status == 0, (arguments, done.err)
        assert done.out or arguments[0] == "worker", (arguments, done.err)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_a_clone_that_is_not_built_says_so(tmp_path):
    shutil.copytree(
        ROOT / "streamfeat", tmp_path / "streamfeat", ignore=shutil.ignore_patterns("*.so", "*.pyd")
    )
    command = [sys.executable, "-c", "import streamfeat; streamfeat.TFIDF"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}  # the sanitizers' run points it at their build
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert "has no compiled code for this Python: run `pip install -e .`" in result.stderr
