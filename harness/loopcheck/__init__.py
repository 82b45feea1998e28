"""Property-based conformance tests for workflow engines that pause for a human inside loops.

Names load on first use, so that `loopcheck --help` and an unused pytest plugin cost next to nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from loopcheck.api import ConformanceError, cases, check, examine, run
    from loopcheck.audit.entry import audit
    from loopcheck.audit.langgraph.inside.scripted import scripted_model
    from loopcheck.audit.report import AuditError, AuditReport
    from loopcheck.campaign.engines import Engine
    from loopcheck.campaign.report import Report
    from loopcheck.contract.adapter import Adapter, Export, Session, engine_errors
    from loopcheck.contract.messages import Answer, Entry, Outcome, Overlapped, Pending, Record, Total, View
    from loopcheck.contract.probe import Probe
    from loopcheck.errors import AdapterError, EngineCrash, ProcessDied, StepFailed, UsageError
    from loopcheck.invariants import Evidence, Invariant, Violation
    from loopcheck.pytest_suite import suite
    from loopcheck_strategies.builder import Builder, StepMaker
    from loopcheck_strategies.capabilities import Capabilities
    from loopcheck_strategies.case import Case, InvalidCase
    from loopcheck_strategies.casefile import dump_case, load_case
    from loopcheck_strategies.profile import Profile
    from loopcheck_strategies.shrinker import shrink
    from loopcheck_strategies.values import MISSING

_MODULES = {
    "loopcheck.contract.adapter": "Adapter Export Session engine_errors",
    "loopcheck.contract.messages": "Answer Entry Outcome Overlapped Pending Record Total View",
    "loopcheck.api": "ConformanceError cases check examine run",
    "loopcheck.audit.report": "AuditError AuditReport",
    "loopcheck.audit.langgraph.inside.scripted": "scripted_model",
    "loopcheck.campaign.engines": "Engine",
    "loopcheck.errors": "AdapterError EngineCrash ProcessDied StepFailed UsageError",
    "loopcheck.invariants": "Evidence Invariant Violation",
    "loopcheck.contract.probe": "Probe",
    "loopcheck.pytest_suite": "suite",
    "loopcheck.campaign.report": "Report",
    "loopcheck_strategies.builder": "Builder StepMaker",
    "loopcheck_strategies.capabilities": "Capabilities",
    "loopcheck_strategies.case": "Case InvalidCase",
    "loopcheck_strategies.casefile": "dump_case load_case",
    "loopcheck_strategies.profile": "Profile",
    "loopcheck_strategies.shrinker": "shrink",
    "loopcheck_strategies.values": "MISSING",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}

__all__ = [
    "MISSING",
    "Adapter",
    "AdapterError",
    "Answer",
    "AuditError",
    "AuditReport",
    "Builder",
    "Capabilities",
    "Case",
    "ConformanceError",
    "Engine",
    "EngineCrash",
    "Entry",
    "Evidence",
    "Export",
    "InvalidCase",
    "Invariant",
    "Outcome",
    "Overlapped",
    "Pending",
    "Probe",
    "ProcessDied",
    "Profile",
    "Record",
    "Report",
    "Session",
    "StepFailed",
    "StepMaker",
    "Total",
    "UsageError",
    "View",
    "Violation",
    "audit",
    "cases",
    "check",
    "dump_case",
    "engine_errors",
    "examine",
    "load_case",
    "run",
    "scripted_model",
    "shrink",
    "suite",
]


def __getattr__(name: str) -> Any:
    if name == "audit":
        return import_module("loopcheck.audit")  # a package that can be called
    if name not in _HOMES:
        raise AttributeError(f"module 'loopcheck' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
