"""The manual's examples are run, and its links followed."""

import inspect
import re
import shlex
import shutil
from dataclasses import fields, is_dataclass

import pytest

import loopcheck
from loopcheck.contract.probe import TaskRun
from loopcheck.contract.requests import Delivery, Request
from loopcheck.execution.history import Breakdown, History, Turn
from loopcheck_strategies import workflow
from loopcheck_strategies.capabilities import ALL_FEATURES, BASIC_FEATURES
from loopcheck_strategies.oracle import Expected, Occurrence
from shorthand import ROOT, cli, loopcheck_command

PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md"), *(ROOT / "reports").rglob("*.md")])


def page(name):
    return (ROOT / name).read_text("utf-8")


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page(name), re.MULTILINE | re.DOTALL)


def check_session(session, folder):
    """The output shown is an excerpt of the real one."""
    for exchange in re.split(r"(?m)^\$ ", session)[1:]:
        command, *shown = exchange.splitlines()
        command = command.replace('"loopcheck serve', f'"{shlex.join(loopcheck_command("serve"))}')
        printed = cli(*shlex.split(command)[1:], cwd=folder).stdout
        assert [line for line in shown if line not in printed] == [], printed


def anchors(path):
    headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("path", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_links_lead_somewhere(path):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", path.read_text("utf-8"))
    assert [target for target in targets if not (path.parent / target).exists()] == []
    sections = re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", path.read_text("utf-8"))
    assert [(to, name) for to, name in sections if name not in anchors(path.parent / (to or path.name))] == []


def test_the_readme_shows_real_output(tmp_path):
    [session] = blocks("README.md", "console")
    check_session(session, tmp_path)


@pytest.mark.parametrize("name", ["docs/actions.md", "docs/baselines.md", "docs/against.md"])
def test_a_page_shows_real_output(tmp_path, name):
    shutil.copytree(ROOT / "examples/toy", tmp_path, dirs_exist_ok=True)
    assert blocks(name, "console")
    for session in blocks(name, "console"):
        check_session(session, tmp_path)


def test_the_whole_case_file_replays_as_shown(tmp_path):
    [case], [session] = blocks("docs/cases.md", "json"), blocks("docs/cases.md", "console")
    (tmp_path / "case.json").write_text(case)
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


def field_names(model):
    names = [field.name for field in fields(model)] if is_dataclass(model) else model._fields
    return [name for name in names if name != "kind" or model is Breakdown]


def fields_listed(name, heading):
    """The classes in a section's table, each with the names in its row that are not in brackets."""
    section = page(name).partition(f"# {heading}\n")[2].partition("\n#")[0]
    rows = re.findall(r"^\| `(\w+)` \|.*?([^|]*) \|$", section, re.M)
    return {model: re.findall(r"`(\w+)`", re.sub(r"\(.*?\)", "", row)) for model, row in rows}


def test_the_table_of_workflow_classes_is_complete():
    models = [
        model
        for name, model in inspect.getmembers(workflow, inspect.isclass)
        if model.__module__ == workflow.__name__ and not model.__name__.startswith("_") and not name.startswith("_")
    ]
    assert fields_listed("docs/adapters.md", "The workflow") == {one.__name__: field_names(one) for one in models}
    kinds = dict(re.findall(r'^\| `(\w+)` \| `"(\w+)"` \|', page("docs/adapters.md"), re.M))
    assert kinds == {one.__name__: fields(one)[0].default for one in models if "kind" in one.__annotations__}


def test_the_table_of_evidence_is_complete():
    models = [loopcheck.Evidence, History, Turn, Request, Delivery, TaskRun, Breakdown, Expected, Occurrence]
    expected = {one.__name__: field_names(one) for one in [*models, loopcheck.Violation]}
    assert fields_listed("docs/strategies.md", "What a check sees and gives") == expected


def test_every_feature_is_explained():
    assert [name for name in ALL_FEATURES - BASIC_FEATURES if f"`{name}`" not in page("docs/adapters.md")] == []
