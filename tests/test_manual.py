"""Every example and every Python snippet of the docs runs, and every link leads somewhere."""

import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# A pattern that each example's output must hold. The warm start needs a broker, so the Kafka tests run it.
EXAMPLES = {
    "collocations": r"By PMI.*By MI.*keyword",
    "drift": r"day 6 +login \(.* shipping \(.* shipping \(",
    "iris": r"As numbers.*petal.*As categories",
    "online_classifier": r"Accuracy: [6-9]\d.*logging: .*logger",
    "polarity": r"fresh \+.*soup.*stale -",
    "tabular_pipeline": r"\d",
}


def snippets(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def test_no_example_is_left_out():
    assert {path.stem for path in ROOT.glob("examples/*.py")} == {*EXAMPLES, "warm_start"}


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(name, capsys):
    runpy.run_path(ROOT / "examples" / f"{name}.py", run_name="__main__")
    assert re.search(EXAMPLES[name], capsys.readouterr().out, re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if snippets(page)], ids=lambda page: page.name)
def test_snippets(page, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(snippets(page)), "utf-8")
    result = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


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
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "has no compiled code for this Python: run `pip install -e .`" in result.stderr
