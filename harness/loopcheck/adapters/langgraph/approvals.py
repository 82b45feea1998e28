"""How LangChain's human-in-the-loop middleware asks for an approval, and takes the decision."""

from typing import Any, NamedTuple

from loopcheck.adapters.langgraph.labels import Label, LabelParts
from loopcheck_strategies.agents import EDIT
from loopcheck_strategies.values import Json
from loopcheck_strategies.workflow import Ask, ToolCall


def question_of(ask: Any) -> Any:
    if not isinstance(ask.value, dict):
        return ask.value
    # The middleware shows the call's arguments, in which the approval is the first step.
    return ask.value.get("action_requests", [ask.value])[0]["args"]["steps"][0]


class Approval(NamedTuple):
    """One that the middleware raises."""

    tool: str
    call: ToolCall
    batched: bool

    def decision(self, label: Label, answer: Json) -> Json:
        decision: dict[str, Json] = {"type": answer}
        if answer == EDIT:
            place = [] if isinstance(label, str) else label[1:]
            steps = [[step.id, *place] if place and isinstance(step, Ask) else step.id for step in self.call.steps]
            lane = {"lane": list(parts)} if (parts := LabelParts.of(label).lane) else {}
            decision["edited_action"] = {"name": self.tool, "args": {"steps": steps, **lane, "decision": EDIT}}
        return {"decisions": [decision]} if self.batched else decision
