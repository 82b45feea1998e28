"""Whether the unpaused runs can serve as the expectation, and what else they show."""

from collections import Counter
from collections.abc import Iterator, Sequence

from loopcheck.audit.langgraph.records import Record
from loopcheck.audit.langgraph.symptoms import repeats, reworded
from loopcheck.audit.langgraph.values import blurred, contrast, differences, show_path, unsteady
from loopcheck.text import counted


def obstacle(record: Record) -> str | None:
    """What kept an unpaused run from its end."""
    where = f" at {record.error_site.line}" if record.error_site.line else ""
    return {
        "blocked": f"the app connects to {record.error}{where}, which is blocked. Script its model with --reply or "
        f"loopcheck.scripted_model, fake the service, or permit the connection with --allow {record.error}",
        "endless": f"the app still asks after {counted(len(record.given), 'answer')}. The last answer repeats, so "
        "make it one that ends the run, or raise --max-asks",
        "paused": record.error or "the app pauses without calling interrupt(), so no run of it is unpaused",
        "error": f"the app fails even without a pause{where}: {record.error}",
        "died": f"the app does not end even without a pause: {record.error}",
    }.get(record.ending)


def disagreement(controls: Sequence[Record]) -> str | None:
    if reason := next(filter(None, map(obstacle, controls)), None):
        return reason
    first, *others = map(_tally, controls)
    advice = "Fix its random choices, and what it keeps in files or services between runs"
    for other in others:
        for deed in first | other:
            if first[deed] != other[deed]:
                times = f"{counted(first[deed], 'time')} in one, and {other[deed]} in another"
                return f"unpaused runs disagree: {deed} {times}. {advice}"
    leaves = list(unsteady([control.state for control in controls]))
    if 3 * len(paths := [path for path, differs in leaves if differs]) > 2 * len(leaves):
        example = show_path(min(paths, key=str)) or "the result"
        return f"unpaused runs disagree on most of the final state, such as {example}. {advice}"
    return None


def _tally(record: Record) -> Counter[str]:
    return Counter(
        [
            *(f"{one.ask.site.node} asks" for one in record.given),
            *(f"{one.site.node} calls {'the store' if one.kind == 'store' else one.name}" for one in record.effects),
            *(f"{visit.site.node} runs" for visit in record.visits),
        ]
    )


def remarks(controls: Sequence[Record], warm: Record) -> Iterator[str]:
    """What differs but is no finding."""
    leaves = unsteady([control.state for control in controls])
    if paths := sorted(show_path(path) for path, differs in leaves if differs):
        yield f"Not compared in full, since they differ even without a pause: {', '.join(paths[:8])}."
    if warm.ending != "done":
        return
    for found in differences([control.unsaved for control in controls], warm.unsaved):
        yield (
            f"LangGraph never saves {found.path[0]}, so in the end it {contrast(found)}. "
            "If it counts towards a limit, each pause resets that limit: audit a run that is long enough to reach it."
        )
    changed = differences([control.globals for control in controls], warm.globals)
    for name in dict.fromkeys(found.path[0] for found in changed if found.path):
        yield f"Pausing changes the global {name}. If it stands for an effect, --watch the function that changes it."
    for line in dict.fromkeys(effect.site.line for effect in repeats(warm) if effect.kind == "store"):
        yield f"A resume repeats the write to the store at {line}."
    for line in dict.fromkeys(
        ask.site.line for shown, ask in reworded(warm) if shown and blurred(shown.question) == blurred(ask.question)
    ):
        yield f"An id or a clock in the question at {line} changes on resume."
