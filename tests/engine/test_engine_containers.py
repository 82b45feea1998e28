"""Loops, concurrent items, child apps, limits and accounts."""

import pytest
from engine_builders import (
    add,
    branch,
    call,
    copy,
    end,
    engine_for,
    fail,
    form,
    literal,
    loop,
    node,
    old_loop,
    outline,
    parallel,
    reference,
    say,
    stop,
    task,
    text,
    update,
    var,
    workflow,
    x,
)

from loopcheck_engine import Limits, NodeError, StandIn, Wrapper


def failing(node, inputs):
    raise NodeError("broken", points=3)


def play(document, *answers, **options):
    """Every answer is given to a chat restored from text. Gives the chat and all its replies."""
    engine = engine_for(document, kinds={"fail": failing}, **options)
    chat = engine.chat()
    replies = chat.send().replies
    for answer in answers:
        chat = engine.restore(chat.save())
        replies += chat.send(x(answer)).replies
    return chat, replies


def test_a_body_keeps_earlier_outputs_but_hides_them_from_the_outside_and_from_its_result():
    item = ["each0", "currentItem"]
    body = branch("test", item, "equalTo", "a"), text("t", "made"), say("inside", "in {{$t.system_text$}}")
    document = workflow(
        "start each after, each0 test:IF t inside, test:ELSE inside",
        loop("each", ["a", "b"], *body, result=["t", "system_text"]),
        say("after", "out [{{$t.system_text$}}] [{{$each.result$}}]"),
    )
    assert play(document)[1] == ["in made", "in made", "out [] []"]


def test_a_failed_iteration_drops_its_writes_to_outside_outputs_but_gives_its_result():
    item = ["each0", "currentItem"]
    body = copy("write", ["t", "system_text"], item), form("ask"), branch("test", item, "equalTo", "b"), fail("bad")
    document = workflow(
        "start t each:catch after, each0 write ask test:IF bad",
        text("t", "before"),
        loop("each", ["a", "b", "c"], *body, result=item, catchError=True),
        say("after", "{{$t.system_text$}} {{$each.result$}} {{$each.system_error_text$}}"),
    )
    assert play(document, 1, 2)[1] == ["a b broken"]


def test_a_break_before_a_pause_lets_the_iteration_finish():
    document = workflow("start each, each0 s ask said", loop("each", [1, 2], stop("s"), form("ask"), say("said", "x")))
    assert outline(play(document, 1)[0].detail()) == "start each[1[each0 s ask said]]"


def test_a_caught_error_before_a_pause_still_fails_the_loop():
    body = fail("bad", catchError=True), form("ask")
    chat, _ = play(workflow("start each, each0 bad:catch ask", loop("each", [1, 2], *body)), 1)
    assert outline(chat.detail()) == "start each![1![each0 bad! ask]]"


def test_an_iteration_commits_only_what_it_changed():
    document = workflow(
        "start each, each0 inner ask, start outer",
        loop("each", [1], add("inner", "a"), form("ask")),
        add("outer", "b"),
        a=0,
        b=0,
    )
    assert play(document, 1)[0].variables == {"a": 1, "b": 1}


def test_a_sibling_does_not_see_the_writes_of_a_paused_iteration():
    document = workflow(
        "start each, each0 w ask, start s", loop("each", [1], add("w", "a"), form("ask")), say("s", "{{a}}"), a=0
    )
    chat, replies = play(document)
    assert (replies, chat.variables) == (["0"], {"a": 1})


def test_a_variable_set_to_missing_stays_missing_across_pauses():
    body = copy("clear", var("v"), var("absent")), form("ask"), say("s", "[{{v}}]")
    document = workflow(
        "start each again t, each0 clear ask s", loop("each", [1], *body), form("again"), say("t", "[{{v}}]"), v=1
    )
    assert play(document, 1, 2)[1] == ["[]", "[]"]


@pytest.mark.parametrize(("value", "replies"), [("scalar", ["scalar"]), (None, [])])
def test_a_loop_over_something_that_is_no_array(value, replies):
    document = workflow("start each, each0 s", loop("each", var("v"), say("s", ["each0", "currentItem"])), v=value)
    assert play(document)[1] == replies


def test_the_old_loop_shares_its_scope_and_goes_on_after_an_error():
    body = add("count", "n"), form("ask"), fail("bad"), end("e", ["ask", "x"])
    document = workflow(
        "start each after, each0 count ask e, ask bad",
        old_loop("each", ["a", "b"], *body),
        say("after", "{{$each.loopArray$}} {{n}} {{$each0.loopStartIndex$}}"),
        n=0,
    )
    assert play(document, 0, False)[1] == ["[0,false] 2 2"]


def asking_items(items, **settings):
    body = form("ask", "{{$par0.loopStartInput$}}"), copy("keep", var("last"), ["ask", "x"]), end("e", ["ask", "x"])
    after = say("after", "{{$par.parallelSuccessResults$}} {{last}}")
    return workflow("start par after, par0 ask keep e", parallel("par", items, *body, **settings), after, last="")


def test_concurrent_items_pause_each_and_the_order_of_answers_does_not_matter():
    chat, _ = play(asking_items(["a", "b", "c"]))
    first, second, third = chat.pending
    assert [ask.description for ask in chat.pending] == ["a", "b", "c"]
    assert second.via == (Wrapper("parallelRunInteractive", "par", 2),)
    assert chat.answer({third.id: x("C")}).pending == [first, second]
    assert chat.answer({second.id: x("B"), first.id: x("A")}).replies == ['["A","B","C"] C']


def test_no_more_items_are_open_than_the_concurrency_allows():
    chat, _ = play(asking_items(["a", "b", "c"], concurrency=2), 1)
    assert [ask.description for ask in chat.pending] == ["b"]
    assert [ask.description for ask in chat.send(x(2)).pending] == ["c"]


def test_an_item_that_misses_its_end_is_retried_and_commits_nothing():
    item = ["par0", "loopStartInput"]
    body = add("count", "n"), branch("test", item, "equalTo", "good"), end("e", item)
    document = workflow(
        "start par after, par0 count test:IF e",
        parallel("par", ["bad", "good"], *body, concurrency=1, retries=1),
        say("after", "{{$par.parallelStatus$}} {{n}} {{$par.parallelFullResults$}}"),
        n=0,
    )
    chat, (reply,) = play(document)
    assert reply == (
        'partial_success 1 [{"success":false,"message":"workflow:parallel_task_not_reach_end","data":null},'
        '{"success":true,"message":"","data":"good"}]'
    )
    assert outline(chat.detail()) == "start par[1![par0 count test] 1![par0 count test] 2[par0 count test e]] after"


def test_a_plugin_pauses_replies_and_gives_its_outputs():
    plugin = workflow(
        "in s ask out", say("s", ["in", "p"]), form("ask"), node("out", "pluginOutput", [reference("r", ["ask", "x"])])
    )
    plugin["nodes"][0] = node("in", "pluginInput", [literal("p", "default")], ["p"])
    document = workflow(
        "start c after", call("c", "app", "pluginModule", ["r"], p=0), say("after", ["c", "r"]), apps={"app": plugin}
    )
    assert play(document, None)[1] == ["0", "null"]


def test_a_child_app_has_its_own_variables_and_its_errors_stay_inside():
    child = workflow("start w s bad", update("w", var("v"), "child"), say("s", "{{v}} {{p}}"), fail("bad"), v="", p="")
    document = workflow(
        "start c after", call("c", "app", p="given"), say("after", "{{v}}"), apps={"app": child}, v="top"
    )
    assert play(document)[1] == ["child given", "top"]


@pytest.mark.parametrize(("count", "error"), [(3, None), (4, "workflow:loop_run_max_iterations_exceeded")])
def test_a_loop_may_have_exactly_as_many_items_as_the_limit(count, error):
    document = workflow("start each", loop("each", [0] * count))
    assert engine_for(document, limits=Limits(iterations=3)).chat().send().error == error


def test_a_cycle_without_an_end_stops_the_whole_run_with_an_error():
    document = workflow(
        "start ask, start each after, each0 a b a",
        form("ask"),
        old_loop("each", [1, 2], add("a", "n"), add("b", "n")),
        say("after", "x"),
    )
    turn = engine_for(document).chat().send()
    assert (turn.error, turn.pending, turn.replies) == ("the limit of 500 node runs in one request was reached", [], [])


def test_an_app_that_calls_itself_reaches_the_depth_limit():
    again = workflow("start c", call("c", "app"))
    turn = engine_for({"workflow": again, "apps": {"app": again}}).chat().send()
    assert turn.error == "the limit of 20 levels of nesting was reached"


def test_rows_hold_increments_and_waiting_is_not_counted():
    now = [0]

    def work(node, inputs):
        now[0] += 2
        return {}, 5

    document = workflow(
        "start each bad, each0 a ask b", loop("each", [1], task("a"), form("ask"), task("b")), fail("bad")
    )
    chat = engine_for(document, kinds={"task": work, "fail": failing}, clock=lambda: now[0]).chat()
    first = chat.send()
    now[0] += 1000
    second = chat.send(x(1))
    assert [(turn.points, turn.seconds) for turn in (first, second)] == [(5, 2), (8, 2)]
    assert [(row.points, row.seconds) for row in second.rows if row.node == "each"] == [(5, 2), (5, 2)]
    each = chat.detail()[1]
    assert (each.points, each.seconds, each.children[0].points, each.descendants) == (10, 4, 10, 5)


def test_service_nodes_become_stand_ins_that_the_caller_can_steer():
    agents = [{"key": "k1", "value": "first"}, {"key": "k2", "value": "second"}]
    typed = [{"id": key, "key": key, "valueType": key} for key in ("string", "arrayNumber")]
    document = workflow(
        "start code sort:k1 one, sort:k2 two",
        node("code", "code", [], typed),
        node("sort", "classifyQuestion", [literal("agents", agents)], ["cqResult"]),
        say("one", "{{$code.string$}} {{$code.arrayNumber$}}"),
        say("two", "{{$sort.cqResult$}} [{{$code.string$}}]"),
    )

    def steer(node, inputs):
        return StandIn(branch="k2") if node.branches else StandIn({"string": ""})

    assert [each.id for each in engine_for(document).stand_ins()] == ["code", "sort"]
    assert play(document)[1] == ["<code: string> [1]"]
    assert play(document, stand_in=steer)[1] == ["second []"]
