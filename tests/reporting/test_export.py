"""Trying a script before it is handed over, the pytest file that stands in for one, and the page for an issue."""

import ast
import subprocess
import sys
from dataclasses import fields, replace
from typing import get_args

import pytest

import loopcheck
from loopcheck.adapters.reference import ReferenceAdapter
from loopcheck.contract.claims import Claim
from loopcheck.contract.conversation import Action
from loopcheck.contract.reproduction import Reproduction
from loopcheck.reporting.export import issue_page, tried_script
from loopcheck.reporting.export.trial import Trial, try_script
from loopcheck.text import docstring
from loopcheck_strategies.workflow import Ask, Const, Task
from shorthand import ROOT, case_of, each, index

FAULTS = ("falsy-outputs-dropped",)
ODD = '"""\\ \u202e\U0001f600 {x} ``` @someone #1 <b>'
CASE = case_of(each(["a"], Ask("ask1"), Task("task1", (index(),), Const(ODD))))


class NoExport(ReferenceAdapter):
    export = loopcheck.Adapter.export


def exporting(text, faults=FAULTS):
    adapter = ReferenceAdapter(faults)
    adapter.export = lambda reproduction: loopcheck.Export(text, ".py")
    return adapter


def tried(adapter, **keywords):
    return tried_script(loopcheck.examine(CASE, adapter), adapter, **keywords)


@pytest.mark.parametrize(
    ("text", "faults", "warning"),
    [
        ("assert False", FAULTS, None),
        ("pass", FAULTS, "does not fail"),
        ("import no_such_engine", FAULTS, "No module named 'no_such_engine'"),
        ("raise SystemExit(3)", FAULTS, "does not run properly"),
        ("pass", (), None),
        ("assert False", (), "although the case passes"),
    ],
)
def test_a_script_is_run_and_a_wrong_verdict_is_told(text, faults, warning):
    script = tried(exporting(text, faults))
    assert (script.text, script.standalone) == (text, True)
    assert warning in script.warning if warning else script.warning is None


def test_a_script_that_fails_only_sometimes_is_tried_again(tmp_path):
    mark = f"__import__('pathlib').Path({str(tmp_path / 'ran')!r})"
    assert tried(exporting(f"assert not {mark}.exists()\n{mark}.touch()")).trial.result == "fails"


def test_a_script_that_hangs_is_ended():
    assert try_script(loopcheck.Export("while True: pass", ".py"), 0.2) == Trial("broken", "It did not end in 0.2 s.")


def test_the_engines_own_error_is_not_blamed_on_the_script():
    assert try_script(loopcheck.Export("x", ".py"), 60, "NameError: name 'x' is not defined").result == "fails"


def test_an_export_that_is_no_program_is_not_run():
    script = tried(ReferenceAdapter(FAULTS))
    assert (script.suffix, script.trial.result, script.warning) == (".json", "not run", None)


def test_without_an_export_a_pytest_file_replays_the_case(tmp_path):
    script = tried(NoExport(FAULTS), engine=loopcheck.Engine(faults=FAULTS), settings={"timeout": 9.0})
    assert (script.standalone, script.trial.result) == (False, "fails")
    assert script.sentence[:30] in script.trial.output
    assert "timeout=9.0" in script.text
    (tmp_path / "test_fixed.py").write_text(script.text.replace(f"faults={FAULTS!r}", ""), "utf-8")
    assert subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True).returncode == 0
    assert loopcheck.load_case(held_case(script, tmp_path)) == CASE


def held_case(script, folder):
    [assignment] = [node for node in ast.parse(script.text).body if isinstance(node, ast.Assign)]
    (folder / "case.json").write_text(assignment.value.value, "utf-8")
    return folder / "case.json"


def test_a_users_own_invariant_gets_the_pytest_file():
    adapter = exporting("assert False", ())
    violation = loopcheck.Violation("mine", "odd", "It should be even, but is odd.")
    assert not tried_script(loopcheck.examine(CASE, adapter), adapter, violation).standalone


def test_a_broken_export_is_not_hidden():
    def export(reproduction):
        raise loopcheck.AdapterError("oops")

    adapter = ReferenceAdapter(FAULTS)
    adapter.export = export
    with pytest.raises(loopcheck.AdapterError, match="oops"):
        tried(adapter)


def test_the_page_has_versions_script_expected_and_got():
    page = issue_page(tried(exporting("assert 1 == 2, 'lost'\n")), "A title")
    assert page.startswith(f"# A title\n\n## Versions\n\nreference {ReferenceAdapter().version}, Python 3.")
    assert "This script exits with 1.\n\n```python\nassert 1 == 2, 'lost'\n```" in page
    assert "should have seen each1.index = 0.\n\n## Got\n\nBut saw nothing." in page
    assert page.endswith("AssertionError: lost\n```\n")
    assert '  File "reproduction.py"' in page


def test_the_page_warns_and_keeps_text_as_text():
    page = issue_page(replace(tried(exporting("'```'")), sentence=ODD), ODD)
    assert "**The script does not fail" in page
    assert "````python\n'```'\n````" in page
    assert [text for text in ("@someone", "#1", "<b>", "\u202e") if text in page] == []


@pytest.mark.parametrize("text", ['a """ b', 'ends in "', "ends in \\", '""""', "coding: x " * 30])
def test_any_text_can_be_a_docstring(text):
    assert ast.get_docstring(ast.parse(docstring(text))).split() == text.split()


def test_the_manual_names_every_field_action_and_claim():
    manual = "".join((ROOT / "docs" / page).read_text("utf-8") for page in ("export.md", "actions.md"))
    assert [field.name for field in fields(Reproduction) if f"| `{field.name}` |" not in manual] == []
    for model in (*get_args(get_args(Action)[0]), *get_args(get_args(Claim)[0])):
        [row] = [line for line in manual.splitlines() if line.startswith(f"| `{model.__name__}` | `{model.kind}` |")]
        assert [one.name for one in fields(model) if f"`{one.name}`" not in f"`kind` `run` {row}"] == []
