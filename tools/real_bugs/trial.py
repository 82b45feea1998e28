"""One seed on one pair, run where the broken release is installed. It prints its result as JSON.

It is also run on the source of version 0.1.0, so it imports loopcheck's modules by name.
"""

import json
import sys
from contextlib import closing, suppress
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Final

import psutil

MAX_CASES: Final = 1000
_RERUNS: Final = 6

Exposed = tuple[int, float, str]
"""The number of the case, the CPU seconds until it had been judged, and the signature."""


def _cpu_seconds() -> float:
    total = 0.0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def _with_against(engine: Any, fixed: str, seed: int) -> Exposed | None:
    events = import_module("loopcheck.campaign.events")
    settings = import_module("loopcheck.campaign.settings").Settings(engine, MAX_CASES, None, seed, 1, against=fixed)
    judged_at: dict[int, float] = {}
    exposed: list[Exposed] = []

    def listen(event: Any) -> None:
        if isinstance(event, events.Shrinking):
            judged_at.setdefault(event.number, _cpu_seconds())
        elif isinstance(event, events.Found):
            exposed.append((event.finding.found_at, judged_at[event.finding.found_at], str(event.finding.signature)))
            campaign.interrupt()

    campaign = import_module("loopcheck.campaign.campaign").Campaign(settings, listen)
    report = campaign.run()
    # A finding that the base may have hidden is settled only when the campaign ends.
    exposed += [(report.cases, _cpu_seconds(), str(one.signature)) for one in report.findings if one.kind != "flaky"]
    return next(iter(exposed), None)


def _case_by_case(engine: Any, fixed: str, seed: int) -> Exposed | None:
    """Version 0.1.0 has no `--against`, so its own cases and judge are put to the same question."""
    batch, settings = import_module("loopcheck.batch"), import_module("loopcheck.settings").Settings
    ours, theirs = batch.Workbench(settings(engine, seed=seed)), batch.Workbench(settings(type(engine)(command=fixed)))

    def only_here(drawn: Any) -> set[str]:
        shown = {str(violation.signature) for violation in ours.examiner.examine(drawn).violations}
        return shown and shown - {str(violation.signature) for violation in theirs.examiner.examine(drawn).violations}

    with closing(ours), closing(theirs):
        for number in range(1, MAX_CASES + 1):
            drawn = ours.draw(number, batch.Batch(range(0)))
            if news := only_here(drawn):
                seconds = _cpu_seconds()
                if steady := news.intersection(*(only_here(drawn) for _ in range(_RERUNS))):
                    return number, seconds, min(steady)
    return None


if __name__ == "__main__":
    name, fixed_command, seed_text = sys.argv[1:]
    search = _with_against if find_spec("loopcheck.diagnosis") else _case_by_case
    print(json.dumps(search(import_module("loopcheck").Engine(name), fixed_command, int(seed_text))))
