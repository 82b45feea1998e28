"""How one case speaks to one release of Mastra: its options, put in the words that the release has."""

from dataclasses import dataclass
from typing import Final

from loopcheck.adapters.mastra.javascript import block, key_of, literal, member, object_of, used
from loopcheck_strategies.case import Options

RESOURCE_ID: Final = "user1"

_CONTEXT: Final = (
    *("inputData", "resumeData", "suspend", "suspendData", "iterationCount", "retryCount", "writer"),
    *("getInitData", "getStepResult", "getStepResultAsync"),
    *("state", "getState", "setState", "updateState", "requestContext"),
)


@dataclass(frozen=True)
class VariableKey:
    """The expression for a variable's key and, if that is constant, its text."""

    expression: str
    text: str | None = None


@dataclass(frozen=True)
class MastraDialect:
    options: Options
    engine: str
    api: frozenset[str]
    """The names that the installed release offers, since not every 1.x has them all."""

    def chose(self, option: str, value: object) -> bool:
        return bool(self.options.get(option) == value)

    @property
    def uses_state_reader(self) -> bool:
        return self.chose("listing", "state-reader") and "createWorkflowStateReader" in self.api

    @property
    def uses_tables(self) -> bool:
        """Whether runs have storage version 2."""
        return self.chose("storage_version", 2) and "workflowRunHeaders" in self.api

    @property
    def workflow_options(self) -> dict[str, str]:
        options = {"storageVersion": "2"} if self.uses_tables else {}
        if self.chose("extra", "fewer-snapshots"):
            options["shouldPersistSnapshot"] = '({ workflowStatus }) => workflowStatus !== "running"'
        return options

    def result_of(self, step_id: str) -> str:
        getter = "await getStepResultAsync" if "getStepResultAsync" in self.api else "getStepResult"
        return f"{getter}({literal(step_id)})"

    def read(self, key: VariableKey) -> str:
        if self.chose("variables", "request-context"):
            return f"requestContext.get({key.expression})"
        plain = key.text is not None and key_of(key.text) == key.text
        state = "await getState()" if "getState" in self.api else "state"
        return member(state, f"?.{key.text}" if plain else f"?.[{key.expression}]")

    def write(self, changes: dict[VariableKey, str]) -> list[str]:
        if self.chose("variables", "request-context"):
            return [f"requestContext.set({key.expression}, {value});" for key, value in changes.items()]
        writer = self.options["state_writer"] if "updateState" in self.api else "setState"
        members = {
            f"[{key.expression}]" if key.text is None else key_of(key.text): value for key, value in changes.items()
        }
        return [f"await {writer}({object_of(members)});"]


def callback(*statements: str) -> str:
    """A step's or a condition's function, which takes from Mastra's context just what the statements use."""
    names = used(_CONTEXT, "\n".join(statements))
    head = f"async ({{ {', '.join(names)} }}) =>" if names else "async () =>"
    if len(statements) > 1 or not statements[0].startswith("return "):
        return block(f"{head} {{", statements)
    value = statements[0].removeprefix("return ").removesuffix(";")
    return f"{head} ({value})" if value.startswith("{") else f"{head} {value}"


def step_definition(name: str, execute: str, *schemas: str) -> str:
    members = [f"id: {literal(name)}", "...schemas", *schemas, f"execute: {execute}"]
    if "\n" in execute:
        return block(f"const {name} = createStep({{", [f"{one}," for one in members], "});")
    return f"const {name} = createStep({{ {', '.join(members)} }});"
