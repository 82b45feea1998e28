"""An adapter's slip is named with its rule, while an engine's own bug without a pause stays a finding."""

from dataclasses import replace

import pytest

from loopcheck import Adapter, AdapterError, Capabilities, Outcome, Session, kit, run
from loopcheck_strategies.corpus import RULES


class Slipping(Adapter):
    """Runs the kit's source after one edit. It pauses at the first ask, and cannot go on from there."""

    capabilities = Capabilities(
        {"bare", "concurrent", "parallel", "call", "set", "index", "repeat", "repeat-index", "collect", "last-result"}
        | {"record", "points"}
    )

    def __init__(self, right="", wrong=""):
        self.edit = right, wrong

    def open(self, workflow, probe, options, saved):
        source = kit.walk(workflow, Noting())
        return Plain(source if options.get("sound") else source.replace(*self.edit), probe)


class Noting(kit.Hooks):
    def note(self, row):
        return [f"ledger.append({row})"]


class Paused(Exception):
    pass


def pause(label):
    raise Paused(label)


class Plain(Session):
    def __init__(self, source, probe):
        self.names = {"work": probe.task, "ledger": [], "ask": pause}
        exec(source, self.names)

    def start(self, run):
        try:
            self.names["workflow"]({})
        except Paused as paused:
            return Outcome("paused", [kit.pending(*paused.args)])
        return Outcome("done")

    def resume(self, run, answers):
        return Outcome("done")

    def record(self, run):
        return kit.record_from(self.names["ledger"])


def smoke(adapter, **settings):
    return run(adapter, cases=0, corpus=False, workers=0, **settings)


@pytest.mark.parametrize(
    ("rule", "right", "wrong"),
    [
        (0, "[], [scope['each1.item']])", "[])"),
        (1, "[], ['call1'])", "[], ['sub1'])"),
        (2, "scope.get('each1.index', ...)", "scope['each1.index'] + 1"),
        (3, "scope.get('repeat1.index', ...)", "scope['repeat1.index'] + 1"),
        (4, "scope['each1'] = scope['task1']", "scope.setdefault('each1', scope['task1'])"),
        (5, "[*scope['each1'], scope['task1']]", "[scope['task1'], *scope['each1']]"),
        (6, "scope['task3'] = ends[1]['task3']", "pass"),
        (7, "ends[1]['variable1']", "ends[2]['variable1']"),
        (8, "['each2', scope['each2.index']]", "['each2', 0]"),
        (9, "['call1', 0]", "['call1', 1]"),
        (10, "index']]], 2]", "index']]], 1]"),
        (11, "ask(['ask1'])", "None"),
    ],
)
def test_a_slip_is_told_with_its_rule(rule, right, wrong):
    with pytest.raises(AdapterError) as raised:
        smoke(Slipping(right, wrong))
    assert RULES[rule].text in str(raised.value)


def test_the_kit_says_that_it_cannot_skip_a_result():
    adapter = Slipping()
    features = adapter.capabilities.features | {"if", "skipped-result"}
    adapter.capabilities = replace(adapter.capabilities, features=features)
    with pytest.raises(AdapterError, match="leave out the feature `skipped-result`"):
        smoke(adapter)


def unmerged():
    return Slipping("scope['task3'] = ends[1]['task3']", "pass")


def test_what_goes_wrong_under_one_option_only_is_a_finding():
    adapter = unmerged()
    adapter.capabilities = replace(adapter.capabilities, options={"sound": (False, True)})
    assert run(adapter, cases=1, corpus=False, workers=0).findings


def test_with_a_baseline_it_is_a_finding(tmp_path):
    assert run(unmerged(), cases=1, corpus=False, workers=0, baseline=tmp_path, update_baseline=True).findings


def test_an_undeclared_feature_is_not_tried():
    adapter = unmerged()
    adapter.capabilities = replace(adapter.capabilities, features=adapter.capabilities.features - {"parallel"})
    assert smoke(adapter).findings == []
