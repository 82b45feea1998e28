"""The manual's examples are run, and its links followed."""

import re
import shlex
import shutil

import pytest

import loopcheck
from loopcheck_strategies.capabilities import ALL_FEATURES, BASIC_FEATURES
from shorthand import ROOT, cli

PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md"), *(ROOT / "reports").rglob("*.md")])


def page(name):
    return (ROOT / name).read_text("utf-8")


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page(name), re.MULTILINE | re.DOTALL)


def check_session(session, folder):
    """The output shown is an excerpt of the real one."""
    command, *shown = session.splitlines()
    printed = cli(*shlex.split(command)[2:], cwd=folder).stdout
    assert [line for line in shown if line not in printed] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_links_lead_somewhere(path):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", path.read_text("utf-8"))
    assert [target for target in targets if not (path.parent / target).exists()] == []


def test_the_readme_shows_real_output(tmp_path):
    [session] = blocks("README.md", "console")
    check_session(session, tmp_path)


@pytest.mark.parametrize(
    ("first", "engine", "bug", "fix"),
    [
        (0, "toy_engine.py", " if value}", "}"),
        pytest.param(2, "toy_engine.mjs", "answer || null", "answer", marks=pytest.mark.engines),
    ],
)
def test_the_tutorial(tmp_path, first, engine, bug, fix):
    folder = shutil.copytree(ROOT / "examples/toy", tmp_path / "toy", ignore=shutil.ignore_patterns("__pycache__"))
    assert len((folder / engine.replace("engine", "adapter")).read_text().splitlines()) < 100
    before, after = blocks("docs/tutorial.md", "console")[first : first + 2]
    check_session(before, folder)
    (folder / engine).write_text((folder / engine).read_text().replace(bug, fix))
    check_session(after, folder)


@pytest.mark.parametrize(
    ("invariant", "fault", "sentence"),
    re.findall(r"^\| `(\S+)` \| `(\S+)` \| (.*) \|$", page("docs/invariants.md"), re.M),
)
def test_the_sample_sentences(tmp_path, invariant, fault, sentence):
    finding = loopcheck.run(loopcheck.Engine(faults=(fault,)), cases=100, out=tmp_path).findings[0]
    assert (finding.invariant, finding.violation.sentence) == (invariant, sentence)


def test_the_plug_in_examples_are_the_ones_that_are_tested():
    examples = blocks("docs/strategies.md", "python")
    assert len(examples) == 4
    assert [example for example in examples if example not in page("examples/plugins/my_checks.py")] == []


def test_every_feature_is_explained():
    assert [name for name in ALL_FEATURES - BASIC_FEATURES if f"`{name}`" not in page("docs/adapters.md")] == []
