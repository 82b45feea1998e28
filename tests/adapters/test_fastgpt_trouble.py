"""A deployment's own trouble is neither a finding nor a pass."""

import json
from contextlib import closing
from itertools import count

import pytest

import loopcheck
from fastgpt_server import CHAT, TOKEN, Deployment, Response, serving
from loopcheck.adapters.fastgpt import FastGPTAdapter
from loopcheck.contract.probe import Probe
from loopcheck.errors import UsageError
from loopcheck_strategies.workflow import Ask, Task
from shorthand import case_of, each, index, out

CASE = case_of(Task("task1"), each(["a", "b"], Ask("ask1"), Task("task2", (index(), out("ask1")))))
DETAIL = "/api/core/chat/record/getResData"
ERROR = 'event: error\ndata: {"message": "the database is away"}\n\n'
TROUBLES = {
    "502": (CHAT, lambda _: Response(502, {}, "Bad Gateway")),
    "early error": (CHAT, lambda _: Response(500, {}, ERROR)),
    "late error": (CHAT, lambda reply: reply._replace(text=reply.text + ERROR)),
    "cut short": (CHAT, lambda reply: reply._replace(text=reply.text[:-9])),
    "empty stream": (CHAT, lambda reply: reply._replace(text="")),
    "hung up": (CHAT, lambda _: None),
    "503 for the detail": (DETAIL, lambda _: Response(503, {}, "")),
    "empty detail": (DETAIL, lambda reply: reply._replace(text='{"code": 200, "data": []}')),
}


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    monkeypatch.setenv("FASTGPT_TOKEN", TOKEN)
    waited = []
    monkeypatch.setattr(Probe, "wait", lambda _, seconds: waited.append(seconds))
    return waited


def verdict(respond):
    with serving(respond) as url, closing(FastGPTAdapter(url)) as adapter:
        return [(found.invariant, found.symptom) for found in loopcheck.examine(CASE, adapter).violations]


def troubled(deployment, path, spoil, when):
    """The deployment takes every request, but its replies on this path are spoilt `when(number, request)`."""
    numbers = count()

    def respond(request):
        reply = deployment(request)
        return spoil(reply) if request.path == path and when(next(numbers), request) else reply

    return respond


def once(path):
    """At the first answer, or at the only request for the detail."""
    return lambda number, _: number == (path == CHAT)


@pytest.mark.parametrize(("path", "spoil"), TROUBLES.values(), ids=TROUBLES)
def test_passing_trouble_changes_no_verdict_and_leaves_nothing_behind(path, spoil, waits):
    deployment = Deployment()
    assert verdict(troubled(deployment, path, spoil, once(path))) == []
    assert len(waits) == 1
    assert (deployment.apps, deployment.chats) == (set(), {})
    assert verdict(troubled(Deployment("fastgpt-4.16"), path, spoil, once(path))) == [("variable-preserved", "lost")]


@pytest.mark.parametrize(("path", "spoil"), TROUBLES.values(), ids=TROUBLES)
def test_lasting_trouble_gives_no_verdict(path, spoil, waits):
    with pytest.raises(UsageError):
        verdict(troubled(Deployment(), path, spoil, lambda number, _: number >= (path == CHAT)))
    assert waits[1:] == [2, 4, 8]


def test_an_error_at_the_same_answer_on_a_healthy_deployment_is_the_engines():
    def at_an_answer(_, request):
        return request.body["messages"][0]["content"]

    assert verdict(troubled(Deployment(), *TROUBLES["late error"], at_an_answer)) == [("right-ending", "crash")]


def test_a_get_is_sent_again_after_the_wait_that_is_named(waits):
    deployment = Deployment()
    assert verdict(troubled(deployment, DETAIL, lambda _: Response(503, {"retry-after": 7}, ""), once(DETAIL))) == []
    first, second = [request for request in deployment.requests if request.path == DETAIL]
    assert (waits, first) == ([7], second)


def test_a_run_that_goes_another_way_when_repeated_gives_no_verdict():
    respond = troubled(Deployment(), *TROUBLES["502"], once(CHAT))

    def other_output(reply):
        return reply._replace(text=reply.text.replace(json.dumps(["done"]), json.dumps(["other"])))

    with pytest.raises(UsageError, match="went another way"):
        verdict(troubled(respond, CHAT, other_output, lambda number, _: number > 0))


def test_an_answer_that_restarts_the_run_is_no_restart():
    deployment = Deployment("unrecognised-loop-pause")
    assert verdict(deployment) == [("no-restart", "ran-again")]
    assert (deployment.apps, deployment.chats) == (set(), {})
