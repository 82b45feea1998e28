"""From a symptom to a finding: where it began, whose fault it is, and what to do about it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from loopcheck.audit.langgraph.records import ITEMS, Record, Site, Visit
from loopcheck.audit.langgraph.symptoms import Symptom, grouped
from loopcheck.audit.langgraph.values import Difference, contrast, differences, show_path
from loopcheck.audit.report import AuditFinding

_ENGINES: Final = "The fault is LangGraph's, not the app's."
_ADVICE: Final = {
    "repeated": (
        "A resume repeats an effect",
        "A resume runs the node again from its first line. Move the effect after the node's last ask, into a @task, "
        "or into a node of its own.",
    ),
    "swallowed": (
        "An interrupt is swallowed",
        "Don't catch the interrupt: move the ask out of the try block, or put `except GraphInterrupt: raise` first.",
    ),
    "misdelivered": (
        "An answer goes to another question",
        "LangGraph matches answers to a node's asks by their order. Keep what decides their order and text in state "
        "from an earlier node, or work it out in a @task.",
    ),
    "saving": (
        "The checkpointer changes a value",
        "Keep this value in state in a form that survives saving: a list, a dict with text keys, or a dataclass or "
        "Pydantic model that is defined at the top of a module.",
    ),
    "in-place": (
        "State is changed in place",
        "Only what a node returns is saved. Return the new value instead of changing the one that it was given.",
    ),
    "untracked": (
        "A value that is never saved starts again",
        "An UntrackedValue lasts for one request. Keep this value in state that is saved; for a middleware's "
        "run_limit, use thread_limit.",
    ),
    "outside": (
        "State is kept outside the graph",
        "Keep this value in state. A global, a closure or an object's attribute is lost with its process, and is "
        "changed again when a resume runs its node again.",
    ),
    "upgrade": (
        "The new build does not finish a paused run as the old one would",
        "Keep the node names, the state's keys and classes, and the order of asks until the paused runs have ended.",
    ),
    "unasked": ("An ask takes an answer that was not for it", f"{_ENGINES} Put each ask in a node of the top graph."),
    "swapped": (
        "Parallel tools swap their answers",
        f"{_ENGINES} Run each tool call as its own Send, as create_agent does.",
    ),
    "bare": ("A bare answer is mishandled", f"{_ENGINES} Answer by id: Command(resume={{interrupt.id: answer}})."),
    "rerun": ("A finished task runs again", f"{_ENGINES} Try its latest release, or make the task safe to repeat."),
    "engine-error": ("LangGraph fails on resuming", f"{_ENGINES} Try its latest release."),
}
_OF_THE_ENGINE: Final = ("unasked", "swapped", "bare", "rerun", "engine-error")
_MAX_ALSO: Final = 4
_MAX_REQUESTS_SHOWN: Final = 12


class Cause(NamedTuple):
    kind: str
    site: Site
    sentence: str = ""


def finding(symptom: Symptom, cause: Cause, trial: Record, others: Sequence[Symptom]) -> AuditFinding:
    title, remedy = _ADVICE[cause.kind]
    site = cause.site if cause.site.node else symptom.site
    if not site.node and trial.asks:
        site = trial.asks[-1].site
    requests = trial.requests[: max(cause.site.request or symptom.site.request, 0) or None]
    conversation = [f"{number}. {request}" for number, request in enumerate(requests, 1)]
    if len(conversation) > _MAX_REQUESTS_SHOWN:
        conversation[_MAX_REQUESTS_SHOWN - 4 : -3] = ["…"]
    return AuditFinding(
        cause.kind,
        title,
        f"{symptom.sentence} {cause.sentence}".strip(),
        site.node,
        site.line,
        conversation,
        remedy,
        "engine" if cause.kind in _OF_THE_ENGINE else "app",
        also=[other.sentence for other in others[:_MAX_ALSO]],
    )


def evident_cause(symptom: Symptom, trial: Record) -> Cause | None:
    """One that the paused run shows by itself."""
    finished = Counter(visit.site.task for visit in trial.visits)
    if symptom.kind == "repeated" and finished[symptom.site.task] > 1 and not trial.crashes:
        return Cause("rerun", symptom.site)
    if symptom.kind == "misdelivered" and symptom.site.in_tool_node:
        return Cause("swapped", symptom.site)
    if symptom.is_plain or (symptom.kind == "repeated" and _spans_requests(symptom, trial)):
        return Cause(symptom.kind, symptom.site)
    if trial.ending == "error" and trial.raised_in != "app":
        last = trial.error_site if trial.error_site.node or not trial.visits else trial.visits[-1].site
        return Cause("saving" if trial.raised_in == "serialiser" else "engine-error", last)
    return None


def _spans_requests(symptom: Symptom, trial: Record) -> bool:
    """As in a node that calls a subgraph or a task which asks: one visit passes the line again on each resume."""
    sites = [
        one.site for one in trial.effects if (one.site.node, one.site.line) == (symptom.site.node, symptom.site.line)
    ]
    return any(len({site.request for site in same}) > 1 for same in grouped(sites, lambda site: site.task).values())


def traced_cause(symptom: Symptom, controls: Sequence[Record], trial: Record) -> Cause:
    """From a close look at both: the first node that reads or writes something else tells why."""
    control = controls[0]
    for visit, was_read, found in _departures(controls, trial):
        key = next((part for part in found.path if isinstance(part, str) and part in _suspects(control)), None)
        if was_read and (cause := _cause_in_state(key, control, visit, found)):
            return cause
        if not was_read and (names := _globals(control, trial, visit.globals_used)):
            return Cause("outside", visit.site, f"{visit.site.node} uses the global {', '.join(names)}.")
        if not was_read:
            break
    for key in _suspects(control):
        if symptom.subject.replace("[", ".").partition(".")[0] == key:
            return _cause_in_state(key, control, None, None) or Cause("outside", symptom.site)
    site = next((visit.site for visit, _, _ in _departures(controls, trial)), symptom.site)
    if lossy := next((one for one in control.visits if "__return__" in one.changed_by_saving), None):
        return Cause(
            "saving", lossy.site._replace(request=site.request), f"Saving changes what {lossy.site.node} returns."
        )
    if task := next((one for one in control.visits if ITEMS in one.changed_in_place), None):
        return Cause("in-place", task.site._replace(request=site.request), f"{task.site.node} changes an argument.")
    names = _globals(control, trial, None)
    if symptom.kind == "repeated" and not names and not any(_departures(controls, trial)):
        return Cause("repeated", symptom.site)
    return Cause("outside", site, f"The run changes the global {', '.join(names)}." if names else "")


def _suspects(control: Record) -> list[str]:
    changed = [key for visit in control.visits for key in (*visit.changed_in_place, *visit.changed_by_saving)]
    return list(dict.fromkeys([*control.unsaved, *changed]))


def _cause_in_state(key: str | None, control: Record, reader: Visit | None, found: Difference | None) -> Cause | None:
    request = reader.site.request if reader else 0
    seen = f"When {reader.site.node} reads it, {show_path(found.path)} {contrast(found)}." if reader and found else ""
    for visit in control.visits:
        site = visit.site._replace(request=request)
        if key in control.unsaved and key in visit.wrote:
            return Cause("untracked", site, f"LangGraph never saves {key}. {seen}")
        if key in visit.changed_by_saving:
            return Cause("saving", site, f"Saving changes {key}. {seen}")
    for visit in control.visits:
        if key in visit.changed_in_place:
            return Cause("in-place", visit.site._replace(request=request), f"{visit.site.node} changes {key} in place.")
    return None


def _departures(controls: Sequence[Record], trial: Record) -> Iterator[tuple[Visit, bool, Difference]]:
    """In the order of the paused run, with whether it is in what the node read."""
    expected = [grouped(control.visits, lambda visit: visit.site.place) for control in controls]
    seen: Counter[str] = Counter()
    for visit in {visit.site.task: visit for visit in trial.visits}.values():
        number = seen[visit.site.place]
        seen[visit.site.place] += 1
        if twins := [one[visit.site.place][number] for one in expected if number < len(one[visit.site.place])]:
            yield from ((visit, True, found) for found in differences([twin.read for twin in twins], visit.read))
            yield from ((visit, False, found) for found in differences([twin.wrote for twin in twins], visit.wrote))


def _globals(control: Record, trial: Record, among: Sequence[str] | None) -> list[str]:
    names = [name.rpartition(".")[2] for name in control.globals | trial.globals]
    return list(dict.fromkeys(name for name in names if among is None or name in among))[:3]
