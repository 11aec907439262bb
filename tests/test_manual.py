"""The manual's snippets print what they show, its examples run, and every link leads somewhere."""

import itertools
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import manual
import pytest
from cli_support import posix

import streamfeat
from streamfeat.cli._commands.arguments import parse

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
# A pattern that each example's output must hold.
EXAMPLES = {
    "choosing_k": r'k=10 .*k="auto" .*TermClassifier.*0 of them noise',
    "collocations": r"By PMI.*By MI.*keyword",
    "drift": r"day 6 +login \(.* shipping \(.* shipping \(",
    "iris": r"As numbers.*petal.*As categories",
    "online_classifier": r"Accuracy: [6-9]\d.*logging: .*logger",
    "polarity": r"fresh \+.*soup.*stale -",
    "sample_data": r"wrote reviews.csv",
    "sensors": r"after the refit.*half-life 200 +picks sensor11 sensor14",
    "strategies": r"best: Accuracy.*per_label: Accuracy.*diverse: Accuracy",
    "tabular_pipeline": r"\d",
    "watch_logs": r"^09:26 ALERT billing: gateway.*over .*ALERT login: certificate expired.*over ",
}
NEED_A_BROKER = ["alert_service", "warm_start"]  # the Kafka tests run these

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Where a reader of the manual works: beside the examples, with the sample files."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    runpy.run_path("examples/sample_data.py")["write"](tmp_path)
    return tmp_path


def test_no_example_is_left_out():
    assert {path.stem for path in ROOT.glob("examples/*.py")} == {*EXAMPLES, *NEED_A_BROKER}


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(name, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [name])
    runpy.run_path(ROOT / "examples" / f"{name}.py", run_name="__main__")
    assert re.search(EXAMPLES[name], capsys.readouterr().out, re.DOTALL)


@posix
@each_page
def test_snippets_print_what_they_show(page, folder):
    if reports := manual.differences(page):
        pytest.fail("\n".join(reports), pytrace=False)


@posix
@pytest.mark.parametrize(
    ("text", "is_right"),
    [
        ("```pycon\n>>> a = 2\n```\n```pycon\n>>> a + 1\n3\n```", True),
        ("```pycon\n>>> 2 + 1\n4\n```", False),
        ("```console\n$ cat a.txt\nb\na\n$ sort \\\n    a.txt\na\n...\n```", True),
        ("```console\n$ echo a >&2\n```", False),
        ("<!-- until Ctrl-C -->\n```console\n$ echo a; sleep 1000\na\n```", True),
        ("<!-- until Ctrl-C -->\n```console\n$ echo a\nb\n```", False),
    ],
)
def test_a_wrong_output_would_be_noticed(text, is_right, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (page := tmp_path / "page.md").write_text(f"{text}\n")
    assert (manual.differences(page) == []) == is_right


@each_page
def test_no_python_escapes_the_comparison(page):
    plain = [block.line for block in manual.blocks(page) if block.language == "python" and not block.mark]
    assert plain == [], "write these as pycon blocks, with what they print"


def test_the_guides_stay_short():
    guides = [page for page in ROOT.glob("docs/*.md") if page.stem not in ("performance", "development")]
    assert sum(len(page.read_text("utf-8").split()) for page in guides) <= 15_000


@each_page
def test_commands_that_are_not_run_have_real_options(page):
    blocks = [block for block in manual.blocks(page) if block.language == "sh" or block.mark]
    lines = [line for block in blocks for line in manual.commands(block)]
    lines += re.findall(r"\| `(streamfeat [^`]*)` \|$", page.read_text("utf-8"), re.MULTILINE)
    for line in lines:
        for command in re.findall(r"(?:^|[|&] +)streamfeat (.*)", line):
            words = shlex.split(command, comments=True)
            assert parse(list(itertools.takewhile(lambda word: word[:1] not in ("|", ">", "&"), words)))


@each_page
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_the_reference_has_every_public_name():
    listed = re.findall(r"^::: .*\.(\w+)$", (ROOT / "docs" / "reference.md").read_text("utf-8"), re.MULTILINE)
    assert {*streamfeat.__all__, *streamfeat.compat.__all__} <= set(listed)


def test_a_clone_that_is_not_built_says_so(tmp_path):
    shutil.copytree(
        ROOT / "streamfeat", tmp_path / "streamfeat", ignore=shutil.ignore_patterns("*.so", "*.pyd")
    )
    command = [sys.executable, "-c", "import streamfeat; streamfeat.TFIDF"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}  # the sanitizers' run points it at their build
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert "has no compiled code for this Python: run `pip install -e .`" in result.stderr
