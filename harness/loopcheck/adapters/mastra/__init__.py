"""Mastra, run by Node against the `@mastra/core` that resolves from the current folder."""

import re
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from typing import Final

from loopcheck.adapters.mastra.addresses import concurrent_asks, label_of
from loopcheck.adapters.mastra.capabilities import ACTIONS_SINCE, CAPABILITIES, EVENTED_CAPABILITIES, WITHOUT_ACTIONS
from loopcheck.adapters.mastra.compiler import compile_workflow
from loopcheck.adapters.mastra.dialect import RESOURCE_ID, MastraDialect
from loopcheck.adapters.mastra.export import standalone_script
from loopcheck.contract.adapter import Export, Session
from loopcheck.contract.probe import Probe
from loopcheck.contract.reproduction import Reproduction
from loopcheck.errors import UsageError
from loopcheck.protocol.adapter import ProcessAdapter
from loopcheck_strategies.case import Options
from loopcheck_strategies.workflow import Workflow

_OLDEST_NODE: Final = (22, 13)
_GET_NODE: Final = "Install it from https://nodejs.org, or with: nvm install 22"


class MastraAdapter(ProcessAdapter):
    """Mastra's default execution engine."""

    _execution_engine = "default"
    _declared = CAPABILITIES

    def __init__(self) -> None:
        super().__init__(shlex.join([_find_node(), str(Path(__file__).with_name("serve.mjs"))]))
        self.isolated = True
        offered = dict(self.capabilities.options)
        self._api = frozenset(offered.pop("names_in_release"))
        is_older = self._declared is CAPABILITIES and _release(self.version) < ACTIONS_SINCE
        declared = WITHOUT_ACTIONS if is_older else self._declared
        self.capabilities = replace(declared, options={**declared.options, **offered})

    def open(self, workflow: Workflow, probe: Probe, options: Options, saved: str | None) -> Session:
        dialect = self.dialect(options)
        compiled = {
            "engine": dialect.engine,
            "source": compile_workflow(workflow, dialect),
            "indexes": {label_of(ask.step, ask.lane): ask.for_each_index for ask in concurrent_asks(workflow)},
            "uses_state_reader": dialect.uses_state_reader,
            "reports_writes": "crash" in self.capabilities.under(options).features,
            "resource_id": RESOURCE_ID if dialect.chose("extra", "resource-id") else None,
        }
        return super().open(workflow, probe, options | compiled, saved)

    def export(self, reproduction: Reproduction) -> Export:
        return Export(standalone_script(reproduction, self.dialect(reproduction.options), self.version), ".mjs")

    def dialect(self, options: Options) -> MastraDialect:
        return MastraDialect(self._declared.with_defaults(options), self._execution_engine, self._api)


class EventedMastraAdapter(MastraAdapter):
    """The execution engine of `@mastra/core/workflows/evented`, which is a second implementation of the same API."""

    _execution_engine = "evented"
    _declared = EVENTED_CAPABILITIES
    timeout = 5  # it often hangs, and otherwise answers at once

    def __init__(self) -> None:
        super().__init__()
        self.name = "mastra-evented"


def _release(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


def _find_node() -> str:
    node = shutil.which("node")
    if not node:
        raise UsageError(f"Mastra needs Node 22.13 or later, and there is no `node` on the PATH. {_GET_NODE}")
    version = subprocess.run([node, "--version"], capture_output=True, text=True, check=False).stdout.strip()
    if _release(version) < _OLDEST_NODE:
        raise UsageError(f"Mastra needs Node 22.13 or later, but {node} is {version or 'broken'}. {_GET_NODE}")
    return node
