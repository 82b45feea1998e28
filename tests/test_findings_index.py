"""The index of findings is made from the pages."""

import runpy

import pytest

from shorthand import ROOT

index = runpy.run_path(str(ROOT / "tools/findings_index.py"))["index"]


def write(folder, text):
    folder.mkdir()
    (folder / "README.md").write_text(text)


def test_statuses_are_kept_apart(tmp_path):
    write(
        tmp_path / "mastra-a", "# Mastra: a | b\n\nStatus: intended. Releases: 1.0 to 1.2. Harm: none\nat all.\n\nMore."
    )
    write(tmp_path / "graphon-b", "# graphon: lost\n\nStatus: bug. Releases: 0.8.0. Harm: the run is lost.\n")
    bugs, intended = index(tmp_path).split("\n## ")[1:]
    assert bugs.startswith("Bugs (1)")
    assert bugs.endswith("| graphon | [lost](graphon-b/README.md) | 0.8.0 | the run is lost. |\n")
    assert intended.endswith("| Mastra | [a \\| b](mastra-a/README.md) | 1.0 to 1.2 | none at all. |\n")


def test_a_page_without_a_status_is_named(tmp_path):
    write(tmp_path / "graphon-b", "# graphon: lost\n\nSeen in 0.8.0.\n")
    with pytest.raises(SystemExit, match="graphon-b"):
        index(tmp_path)


def test_the_published_index_is_current():
    assert (ROOT / "reports/findings/README.md").read_text("utf-8") == index(), "run: python tools/findings_index.py"
