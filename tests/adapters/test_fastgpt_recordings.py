"""The HTTP adapter against what FastGPT's real handlers were recorded to send and accept."""

import json
from dataclasses import replace

import pytest

import loopcheck
from fastgpt_server import CHAT, TOKEN, Deployment, Request, Response, serving
from loopcheck.adapters.fastgpt import outcome_of
from loopcheck.adapters.fastgpt.client import Client, ReplyIdTaken
from loopcheck.adapters.fastgpt.detail import read_detail
from loopcheck.adapters.fastgpt.host import HostApp
from loopcheck.adapters.fastgpt.retries import Patience
from loopcheck.adapters.fastgpt.stream import read_reply
from loopcheck.adapters.fastgpt_format import capabilities
from loopcheck.adapters.fastgpt_format.editor import importable
from loopcheck.adapters.fastgpt_format.recipe import RecipeCompiler, task_run
from loopcheck.adapters.reference import ReferenceAdapter
from loopcheck.errors import EngineCrash, UsageError
from loopcheck_engine import load
from loopcheck_engine.audit import audit
from loopcheck_strategies.capabilities import Capabilities
from loopcheck_strategies.casefile import load_case
from loopcheck_strategies.grammar import Grammar
from loopcheck_strategies.values import MISSING, same
from loopcheck_strategies.workflow import Task
from shorthand import ROOT, out

CONVERSATIONS = [
    "array-two-asks",
    "conditional-form-until-done",
    "error-in-body-after-resume",
    "index-zero-lost",
    "plain-select-join",
    "task-values",
    "variables-over-pause",
    "loop-output-stale",
    "loop-output-stale-no-ask",
    "missing-variable-becomes-null",
]
CASES = sorted((ROOT / "tests/data/fastgpt-http/cases").glob("*.json"))


def exchanges(name):
    return json.loads((ROOT / f"tests/data/fastgpt-http/{name}.json").read_bytes())["exchanges"]


def turns(name):
    return [exchange for exchange in exchanges(name) if exchange["request"]["path"] == CHAT]


def stored_tree(name):
    (stored,) = [exchange for exchange in exchanges(name) if "getResData" in exchange["request"]["path"]]
    return json.loads(stored["response"]["text"])["data"]


def outcomes(name):
    return [outcome_of(read_reply(turn["response"]["text"])) for turn in turns(name)]


def test_pauses_replies_and_a_failure():
    seen = [(o.status, [ask.step for ask in o.pending], o.replies, o.error) for o in outcomes(CONVERSATIONS[2])]
    assert seen == [
        ("paused", ["ask"], [], None),
        ("paused", ["ask"], ["ok a"], None),
        ("failed", [], [], "inputValue?.trim is not a function"),
    ]


def test_a_task_row_tells_every_falsy_value_from_a_missing_one():
    rows = {row["nodeId"]: row for turn in turns("task-values") for row in read_reply(turn["response"]["text"]).rows}
    task = Task("task1", (out("task2"),) * 10)
    before, after = (task_run(task, [*rows[name]["updateVarResult"], "output"]).saw for name in ("before", "after"))
    kept = [[], {}, "{{$start.userChatInput$}}", ["start", "userChatInput"], {"a": [0, None, {}], "b": {}}, MISSING]
    assert same(before, [0, "", False, None, *kept])
    assert same(after, [MISSING] * 4 + kept)


def test_the_stored_tree_gives_each_step_its_iteration():
    tree = json.loads(json.dumps(stored_tree("index-zero-lost")).replace('"nodeId": "ask"', '"nodeId": "ask1"'))
    assert read_detail(tree, set()).entries == [("ask1", (("loop", 0),)), ("ask1", (("loop", 1),))]


@pytest.mark.parametrize("name", CONVERSATIONS[:4])
def test_fastgpt_claims_one_row_too_many_for_each_pause_in_a_loop(name):
    (total,) = read_detail(stored_tree(name), set()).totals
    assert total.rows_claimed - total.rows_held == len(turns(name)) - 1


@pytest.mark.parametrize("name", CONVERSATIONS)
def test_the_loopback_server_answers_as_fastgpt_did(name):
    def told(text):
        reply = read_reply(text)
        rows = [(row["moduleType"], "parentId" in row, row.get("updateVarResult")) for row in reply.rows]
        return outcome_of(reply), json.dumps(rows)

    deployment = Deployment("fastgpt-4.16")
    for turn in turns(name):
        body = turn["request"]["body"]
        deployment.apps.add(body["appId"])
        assert told(deployment(Request("POST", CHAT, {}, {"token": TOKEN}, body)).text) == told(
            turn["response"]["text"]
        )


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_the_model_gives_the_recorded_result_of_a_case(path):
    case, recorded = load_case(path), turns(path.stem)
    tasks = {step.id: step for step in case.workflow.steps() if step.kind == "task"}
    replies, answers = [read_reply(turn["response"]["text"]) for turn in recorded], {}
    for reply, following in zip(replies, recorded[1:], strict=False):
        value = json.loads(following["request"]["body"]["messages"][0]["content"])["value"]
        answers[reply.ask["node"]] = (*answers.get(reply.ask["node"], ()), value)
    case = replace(case, script=replace(case.script, answers=answers))
    history = loopcheck.examine(case, ReferenceAdapter(["fastgpt-4.16"])).evidence.history

    for turn, reply in zip(history.turns, replies, strict=True):
        ran = [task_run(tasks[row["nodeId"]], row["updateVarResult"]) for row in reply.rows if row["nodeId"] in tasks]
        assert repr(turn.tasks) == repr(ran)
        real = outcome_of(reply)
        assert turn.outcome.status == real.status
        assert [ask.step for ask in turn.outcome.pending] == [ask.step for ask in real.pending]
    assert sorted(history.records[0].entries) == sorted(read_detail(stored_tree(path.stem), set()).entries)


@pytest.mark.parametrize(
    ("name", "findings"),
    [
        ("loop-output-stale", [(("F9",), "each1")]),
        ("missing-variable-becomes-null", [(("F10",), "task3")]),
        ("old-loop-reentered-replays-answer", [(("F5",), "each1")]),
        ("parallel-loop-ask-wins", [(("F2",), "ask2")]),
        ("loop-output-stale-no-ask", []),
        ("join-waits-for-paused-loop", []),
    ],
)
def test_audit_names_the_defect_of_a_recorded_workflow(name, findings):
    program = load(turns(name)[0]["request"]["body"])
    assert [(finding.defects, finding.node) for finding in audit(program).findings] == findings


def test_the_rows_of_an_older_loop_are_left_out_of_the_count():
    (total,) = read_detail(stored_tree("old-loop-rows-not-counted"), set()).totals
    assert (total.rows_claimed, total.rows_held) == (3, 6)


def test_of_two_older_loops_side_by_side_one_never_ends():
    (turn,) = turns("parallel-old-loops-hang")
    reply = read_reply(turn["response"]["text"] + "event: answer\ndata: [DONE]\n\n")
    assert "[DONE]" not in turn["response"]["text"]
    assert [row["nodeId"] for row in reply.rows[-3:]] == ["each1_end", "each2_end", "each1"]


def test_the_recorded_refusal_of_a_restart_is_recognised():
    with serving(lambda _: Response(**turns("patched-wrapper-not-recognised")[1]["response"])) as url:
        client = Client(url, TOKEN)
        with pytest.raises(ReplyIdTaken):
            client.stream(CHAT, {}, Patience(pytest.fail))
        client.disconnect()


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: text.replace("\ndata:", "\nid: 7\nretry: 5\n: comment\ndata:"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("data: {", "data:{\ndata: "),
    ],
)
def test_any_legal_spelling_of_a_stream_is_read(respell):
    text = turns("plain-select-join")[0]["response"]["text"]
    assert read_reply(respell(text)) == read_reply(text)


def test_compiled_nodes_have_every_key_of_those_that_fastgpt_accepted():
    def key_sets(document):
        for node in document["nodes"]:
            yield "node", node.keys()
            yield from (("input", entry.keys()) for entry in node["inputs"])
            yield from (("output", entry.keys()) for entry in node["outputs"])
        yield from (("edge", edge.keys()) for edge in document["edges"])
        yield from (("variable", variable.keys()) for variable in document["chatConfig"]["variables"])

    common = {}
    for name in CONVERSATIONS:
        for part, keys in key_sets(turns(name)[0]["request"]["body"]):
            common[part] = common.get(part, keys) & keys
    for part in ("input", "output"):
        common[part] -= {"valueType"}  # optional in FastGPT's schema, and left off a loop's result
    grammar = Grammar(Capabilities(capabilities.FEATURES, capabilities.NEVER_INSIDE))
    for number in range(50):
        compiled = RecipeCompiler(grammar.generate(0, number).case.workflow, back_edges=number % 2).compile()
        assert [part for part, keys in key_sets(importable(compiled.document)) if not common[part] <= keys] == []


def test_the_requests_are_those_that_were_recorded():
    recorded, sent = {e["request"]["path"].partition("?")[0]: e for e in exchanges("login-and-cleanup")}, {}

    def respond(request):
        sent[request.path] = request
        return Response(**recorded.get(request.path, recorded["/api/core/chat/history/batchDelete"])["response"])

    with serving(respond) as url:
        client = Client(url, TOKEN)
        host = HostApp(client)
        chat = host.new_chat(Patience(pytest.fail))
        reply = host.say(chat, "reply", {"nodes": [], "edges": [], "chatConfig": {}}, "", Patience(pytest.fail))
        host.remove()
        client.disconnect()
    assert reply.texts == ["hi"]
    assert sent.pop("/api/core/app/del").query == {"appId": "6b3829ace5868293a0a99b29"}
    assert len(sent) == 3
    for path, request in sent.items():
        assert (request.method, request.body.keys()) == ("POST", recorded[path]["request"]["body"].keys())


@pytest.mark.parametrize(
    ("number", "cause"),
    [
        (0, "FASTGPT_TOKEN must be a current login token"),
        (2, "the host app was deleted"),
        (3, "Data validation error.*nodes.*inputs"),
        (4, "User question is empty"),
        (5, "Invalid JSON"),
        (6, "Chat dataId already exists"),
        (7, "chatIsGenerating"),
        (8, "Rate limit exceeded"),
        (10, "FASTGPT_TOKEN must be a current login token"),
    ],
)
def test_each_recorded_error_names_its_cause(number, cause):
    with serving(lambda _: Response(**exchanges("errors")[number]["response"])) as url:
        client = Client(url, TOKEN)
        with pytest.raises(UsageError, match=cause):
            client.stream(CHAT, {}, Patience(lambda seconds: None))
        client.disconnect()


def test_the_recorded_rate_limit_is_waited_out():
    replies, waits = [exchanges("errors")[8], turns("plain-select-join")[0]], []
    with serving(lambda _: Response(**replies.pop(0)["response"])) as url:
        client = Client(url, TOKEN)
        assert read_reply(client.stream(CHAT, {}, Patience(waits.append))).ask
        client.disconnect()
    assert waits == [46.5]


@pytest.mark.parametrize(
    ("damage", "error"),
    [
        (lambda text: text[: text.index("event: workflowDuration")], "BrokenStream"),
        (lambda text: text + 'event: error\ndata: {"message": "saving failed"}\n\n', "ErrorEvent: saving failed"),
        (lambda text: text.replace('"entryNodeIds"', '"other"'), "BadEvent: cannot read the interactive event"),
    ],
)
def test_a_damaged_stream_is_noticed(damage, error):
    with pytest.raises(EngineCrash, match=error):
        read_reply(damage(turns("plain-select-join")[0]["response"]["text"]))
