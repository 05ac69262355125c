"""The generated pages are current and whole, the others are short, and all build into a site that needs no network."""

import importlib
import json
import re
from pathlib import Path

import pytest
from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.exceptions import Abort

from facegraph import limits
from facegraph.settings import Settings

ROOT = Path(__file__).parents[2]
MOST_WORDS = 28_800


@pytest.fixture(autouse=True)
def _warnings_are_heard(caplog):
    """A strict build counts what is logged, and an earlier test in this process may have raised the log level."""
    caplog.set_level("WARNING", "mkdocs")


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    return lambda module: importlib.import_module(f"scripts.manual.{module}")


def test_the_generated_pages_and_the_plots_are_current(script):
    pages = script("pages").reference()
    assert set(pages) == set((ROOT / "docs" / "reference").iterdir())
    stale = [path.name for path, text in pages.items() if path.read_text("utf-8") != text]
    assert stale + [plot.name for plot in script("plots").stale()] == [], "Run python -m scripts.manual"


def test_every_setting_and_limit_says_what_it_is(script):
    documented = script("markdown").documented
    assert set(dict(documented(Settings))) == set(Settings.model_fields)
    assert set(dict(documented(limits))) == {name for name in vars(limits) if name.isupper()}


def test_the_written_pages_are_a_quick_read():
    """Words are counted as by `wc -w`."""
    pages = [ROOT / "README.md", *(page for page in (ROOT / "docs").rglob("*.md") if page.parent.name != "reference")]
    assert sum(len(page.read_text("utf-8").split()) for page in pages) <= MOST_WORDS


def test_results_are_the_tables_of_a_benchmark_and_no_prose():
    files = list((ROOT / "benchmarks" / "results").iterdir())
    assert files
    for file in files:
        assert (ROOT / "benchmarks" / f"{file.stem}.py").exists()
        lines = file.read_text("utf-8").splitlines()
        assert [line for line in lines if not re.match(r"$|#|\||<!--|Measured on |All faces beyond ", line)] == []


def test_the_site_builds_with_search_and_loads_nothing_from_the_web(tmp_path):
    build(load_config(str(ROOT / "mkdocs.yml"), site_dir=str(tmp_path)))
    found = json.loads((tmp_path / "search" / "search_index.json").read_text("utf-8"))["docs"]
    assert {"backup.html#a-full-disk", "reference/commands.html#restore"} <= {one["location"] for one in found}
    loaded = re.compile(r"""(?:<(?:script|link|img|iframe)\b[^>]*\b(?:src|href)=|url\(|@import )["']?(?:https?:)?//""")
    files = [*tmp_path.rglob("*.html"), *tmp_path.rglob("*.css")]
    assert [file.name for file in files if loaded.search(file.read_text("utf-8"))] == []


@pytest.mark.parametrize("target", ["gone.md", "index.md#gone", "gone.png"])
def test_a_broken_link_stops_the_build(target, tmp_path):
    (docs := tmp_path / "docs").mkdir()
    (docs / "index.md").write_text(f"# Here\n\n[There]({target})\n")
    config = load_config(
        str(ROOT / "mkdocs.yml"), docs_dir=str(docs), site_dir=str(tmp_path / "site"), nav=["index.md"]
    )
    with pytest.raises(Abort, match="1 warnings"):
        build(config)
