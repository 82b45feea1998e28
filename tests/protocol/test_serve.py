"""An adapter behind `loopcheck serve` behaves as it does in process."""

import json
import shlex
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import jsonschema
import pytest

import loopcheck
from loopcheck import MISSING, AdapterError, Case, EngineCrash, Probe
from loopcheck.adapters.reference import ReferenceAdapter
from loopcheck.protocol.adapter import ProcessAdapter
from loopcheck.protocol.schema import schema
from loopcheck.reporting.export import export_examined
from loopcheck.reporting.narrative import transcript
from loopcheck_strategies.actions import move
from loopcheck_strategies.capabilities import ACTION_FEATURES
from loopcheck_strategies.case import Script
from loopcheck_strategies.grammar import Grammar
from loopcheck_strategies.profile import Profile
from loopcheck_strategies.values import value_class
from loopcheck_strategies.workflow import Ask, Workflow

HERE = Path(__file__).parent
SERVE = f"PYTHONPATH={shlex.quote(str(HERE))}:$PYTHONPATH {shlex.quote(sys.executable)} -m loopcheck serve"
TWO_ASKS = Workflow((Ask("ask1"), Ask("ask2")))


def served(arguments=""):
    return closing(ProcessAdapter(f"{SERVE} {arguments}"))


def some_cases(count):
    grammar = Grammar(ReferenceAdapter().capabilities)
    return [grammar.generate(0, number).case for number in range(count)]


def test_histories_violations_and_exports_cross_the_wire_unchanged():
    local, fault = ReferenceAdapter(faults=("falsy-outputs-dropped",)), "--fault falsy-outputs-dropped"
    failed = 0
    with served(fault) as remote:
        options = {name: values for name, values in remote.capabilities.options.items() if name != "cold_process"}
        assert replace(remote.capabilities, options=options) == local.capabilities
        for case in some_cases(60):
            here, there = loopcheck.examine(case, local), loopcheck.examine(case, remote)
            assert there.violations == here.violations
            assert [turn.tasks for turn in there.evidence.history.turns] == [
                turn.tasks for turn in here.evidence.history.turns
            ]
            if ACTION_FEATURES.isdisjoint(action.needs for action in case.script.actions):
                assert export_examined(here, remote) == export_examined(here, local)
            failed += bool(here.violations)
    assert failed


def test_every_action_crosses_the_wire():
    local = ReferenceAdapter()
    grammar = Grammar(local.capabilities, Profile(always=ACTION_FEATURES))
    with served() as remote:
        for number in range(30):
            case = grammar.generate(0, number).case
            here, there = loopcheck.examine(case, local), loopcheck.examine(case, remote)
            assert (there.violations, transcript(there)) == ([], transcript(here))


def test_what_an_engine_prints_stays_off_the_protocol():
    with served("--engine served_adapters:Noisy") as adapter:
        assert loopcheck.examine(Case(TWO_ASKS), adapter).violations == []


def test_a_campaign_goes_on_after_the_process_exits(tmp_path, monkeypatch):
    monkeypatch.setenv("EXITED", str(tmp_path / "exited"))
    with served("--engine served_adapters:ExitsOnce") as adapter:
        report = loopcheck.run(adapter, cases=30)
    (finding,) = report.findings
    assert report.cases == 30
    assert "exited with status 3" in finding.violation.sentence


def test_a_workflow_is_the_same_object_again_but_a_lookalike_is_not():
    with served("--engine served_adapters:Remembering") as adapter:
        for count, value in [(1, 0), (1, 0), (2, False), (3, 0.0), (3, 0)]:
            with pytest.raises(EngineCrash) as crash:
                adapter.open(replace(TWO_ASKS, variables={"var1": value}), Probe(lambda task: (None, 0)), {}, None)
            assert str(crash.value) == f"{count} {{'var1': {value}}}"


def test_waiting_for_a_rate_limit_is_no_hang():
    with served("--engine served_adapters:RateLimited") as adapter:
        assert loopcheck.examine(Case(TWO_ASKS), adapter, timeout=2).violations == []


def test_odd_values_the_clock_and_errors_cross_the_wire():
    probe = Probe(lambda task: (2.0, 3))
    probe.seconds = 10.0
    with served("--engine served_adapters:Odd") as adapter, closing(adapter.open(TWO_ASKS, probe, {}, None)) as session:
        assert list(session.start("run").replies) == ["10.0", "2.0", "13.0"]
        assert session.record("run") is None
        with pytest.raises(AdapterError, match="KeyError: 'a slip in the adapter'"):
            session.resume("run", [])
    (task,) = probe.log
    assert task.lane == ("a",)
    assert task.saw[0] is MISSING
    assert repr(task.saw[1:]) == "[None, 1, 1.0, True, (1,), [{1}], nan, 'é\\n']"
    assert {value_class(value) for value in task.saw[5:8]} == {"foreign"}


def test_a_cold_resume_goes_to_the_process_that_the_case_chose(tmp_path, monkeypatch):
    log = tmp_path / "opened"
    monkeypatch.setenv("OPENED_BY", str(log))

    def processes(where):
        log.write_text("")
        case = Case(TWO_ASKS, Script(moves=(move(cold=True),), options={"cold_process": where}))
        assert loopcheck.examine(case, adapter).violations == []
        return log.read_text().split()

    with served("--engine served_adapters:Logging") as adapter:
        first, *rest = processes("same")
        assert rest == [first, first]
        starter, other, back = processes("other")
        assert starter == back == first != other
        _, one, two = processes("new")
        assert one == two not in (first, other)


def test_real_lines_fit_the_schema(tmp_path):
    logs = {"ToEngine": tmp_path / "in", "FromEngine": tmp_path / "out"}
    with closing(ProcessAdapter(f"tee {logs['ToEngine']} | {SERVE} | tee {logs['FromEngine']}")) as adapter:
        for case in some_cases(4):
            examination = loopcheck.examine(
                replace(case, script=replace(case.script, moves=(move(cold=True),))), adapter
            )
        export_examined(examination, adapter)
    types = set()
    for side, log in logs.items():
        validator = jsonschema.Draft202012Validator({"$ref": f"#/$defs/{side}", "$defs": schema()["$defs"]})
        assert not validator.is_valid({"status": "done"})
        for message in map(json.loads, log.read_bytes().splitlines()):
            validator.validate(message)
            types.add(message["type"])
    assert types >= {"hello", "engine", "open", "resume", "task", "output", "outcome", "saved", "record", "export"}


def test_the_published_schema_is_current():
    published = json.loads((HERE.parents[1] / "docs" / "protocol.schema.json").read_bytes())
    assert published == schema(), "run: python -m loopcheck.protocol.schema > docs/protocol.schema.json"


def test_starting_a_second_process_takes_none_of_the_requests_time():
    case = Case(TWO_ASKS, Script(moves=(move(cold=True),), options={"cold_process": "other"}))
    with closing(ProcessAdapter(f"sleep 3; {SERVE}")) as adapter:
        assert loopcheck.examine(case, adapter, timeout=2).violations == []


def test_a_program_that_refuses_the_claim_still_exports():
    strict = (
        "import sys; from loopcheck.protocol import serve; from loopcheck.cli import main; parse = serve._parse;"
        """serve._parse = lambda line: parse(line.replace(b'"claim":', b'"no_claim":')); main()"""
    )
    local = ReferenceAdapter()
    examination = loopcheck.examine(Case(TWO_ASKS), local)
    with closing(ProcessAdapter(shlex.join([sys.executable, "-c", strict, "serve"]))) as remote:
        assert json.loads(export_examined(examination, remote).text)["turns"][1]["answers"]["node"] == "ask1"
