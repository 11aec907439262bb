"""The kernels' source: cimports point one way, and each folder's module includes all of its files."""

import re
from pathlib import Path

import pytest

KERNELS = Path(__file__).parents[2] / "streamfeat" / "_kernels"
TEXT = ["base", "counts", "tokenize", "corpus", "topk", "batch", "estimators"]
MAY_USE = {name: TEXT[:place] for place, name in enumerate(TEXT)} | {
    "stats": ["base", "counts"],
    "tabular": ["base", "counts", "stats"],
    "per_key": TEXT,
    "csv_rows": ["base"],
}

pytestmark = pytest.mark.skipif(not KERNELS.exists(), reason="needs the source tree")
each_module = pytest.mark.parametrize("module", sorted(path.stem for path in KERNELS.glob("*.pyx")))


def sources(module):
    return [*KERNELS.glob(f"{module}.p[xy][dx]"), *(KERNELS / module).rglob("*.p[xy][dx]")]


@each_module
def test_a_folder_imports_only_from_those_before_it(module):
    allowed = {f"streamfeat._kernels.{name}" for name in MAY_USE[module]}
    for path in sources(module):
        used = re.findall(r"^\s*(?:from|c?import) ((?:\.|streamfeat)\S*)", path.read_text("utf-8"), re.M)
        assert set(used) <= allowed, path


@each_module
@pytest.mark.parametrize("suffix", [".pyx", ".pxd"])
def test_a_module_includes_each_file_of_its_folder(module, suffix):
    top = KERNELS / f"{module}{suffix}"
    included = re.findall(r'^include "(.*)"', top.read_text("utf-8"), re.M) if top.exists() else []
    assert sorted(KERNELS / name for name in included) == sorted((KERNELS / module).rglob(f"*{suffix}"))


def test_a_type_or_python_function_has_a_name_of_its_own():
    """Cython lets a later definition in the same folder replace an earlier one without a word."""
    homes = {}
    for path in KERNELS.rglob("*.p[xy][dx]"):
        for name in re.findall(
            r"^(?:cdef (?:class|struct|union|enum)|class|def) (\w+)", path.read_text("utf-8"), re.M
        ):
            assert homes.setdefault(name, path.with_suffix("")) == path.with_suffix(""), name
    assert "Clock" in homes
