"""The source of a graph's executors: one class for each node, and the few that they share."""

from string import Template
from typing import Final

from loopcheck.adapters.agent_framework.agents import script_source
from loopcheck.kit import Hooks, Node, Site, indent
from loopcheck_strategies.case import Options
from loopcheck_strategies.workflow import Agent, Ask, Reply

_SHARED: Final = Template('''
Context = WorkflowContext[dict, dict]


class Pass(Executor):
    def __init__(self, id, values=()):
        super().__init__(id)
        self.values = dict(values)

    @handler
    async def run(self, scope: dict, ctx: Context):
        await ctx.send_message(scope | self.values)


class Output(Executor):
    @handler
    async def run(self, scope: dict, ctx: Context):
        await ctx.yield_output(scope)


class Relay(Executor):
    @handler
    async def run(self, inner: SubWorkflowRequestMessage, ctx: WorkflowContext):
        await ctx.request_info({"label": inner.source_event.data["label"], "inner": inner}, object)

    @response_handler
    async def answered(self, request: dict, answer: object, ctx: WorkflowContext[SubWorkflowResponseMessage]):
        await ctx.send_message(request["inner"].create_response(answer), target_id=request["inner"].executor_id)


class Unanswered(Exception):
    pass


def answer_to(label, answers):
    if not answers:
        raise Unanswered(label)
    return answers.pop(0)


class Asker(Executor):
    """Asks until its `body` has all the answers that it needs."""
$hooks
    @handler
    async def run(self, scope: dict, ctx: Context):
        await self.advance(scope, [], ctx)

    @response_handler
    async def answered(self, request: dict, answer: object, ctx: Context):
        scope, answers = $kept
        await self.advance(scope, [*answers, answer], ctx)

    async def advance(self, scope, answers, ctx):
        try:
            await self.body(dict(scope), list(answers), ctx)
        except Unanswered as unanswered:
            request = {"label": unanswered.args[0]}
            $keep
            await ctx.request_info(request, object$request_id)
''')
_CHECKPOINT_HOOKS: Final = """
    kept = None

    async def on_checkpoint_save(self):
        return {"kept": self.kept}

    async def on_checkpoint_restore(self, state):
        self.kept = state["kept"]
"""
_KEEPING: Final = {
    "request": {"keep": 'request["kept"] = [scope, answers]', "kept": 'request["kept"]', "hooks": ""},
    "state": {"keep": "ctx.set_state(self.id, [scope, answers])", "kept": "ctx.get_state(self.id)", "hooks": ""},
    "executor": {"keep": "self.kept = [scope, answers]", "kept": 'vars(self).pop("kept")', "hooks": _CHECKPOINT_HOOKS},
}


def shared_executors(options: Options) -> str:
    request_id = ', request_id=json.dumps(request["label"])' * (options["ids"] == "explicit")
    return _SHARED.substitute(_KEEPING[str(options["keeping"])], request_id=request_id)


def class_name(node: Node) -> str:
    return node.name.title().replace("_", "")


def executor_class(node: Node) -> list[str]:
    body = [*node.code, "await ctx.send_message(scope)"] if node.kind != "fail" else [*node.code]
    if node.kind in ("ask", "interview"):
        method = ["async def body(self, scope, answers, ctx):", *indent(body)]
        return [f"class {class_name(node)}(Asker):", *indent(method)]
    takes, enter = "scope: dict", ["scope = dict(scope)"] * bool(node.code)
    if node.kind == "join" and len(node.branches) > 1:
        takes, enter = "ends: list[dict]", ["scope = dict(ends[0])"]
    elif node.kind == "join":
        enter = ["scope, ends = dict(scope), [scope]"]
    method = ["@handler", f"async def run(self, {takes}, ctx: Context):", *indent([*enter, *body])]
    return [f"class {class_name(node)}(Executor):", *indent(method)]


class ExecutorHooks(Hooks):
    def __init__(self, ledger: bool) -> None:
        super().__init__()
        self._ledger = ledger
        self.scripts: dict[str, list[str]] = {}

    def ask(self, step: Ask, site: Site) -> str:
        return f"answer_to({site.label(step.id)}, answers)"

    def reply(self, step: Reply, site: Site) -> str:
        return f"await ctx.yield_output({{'reply': {step.id!r}}})"

    def agent(self, step: Agent, site: Site) -> list[str]:
        self.scripts[site.name(step.id)] = script_source(step, site)
        return []

    def note(self, row: str) -> list[str]:
        return [f"ctx.set_state('ledger', [*ctx.get_state('ledger', []), {row}])"] * self._ledger
