"""Makes the script for a finding, and runs it before it is handed over."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Final

from loopcheck.campaign.engines import Engine
from loopcheck.contract.adapter import Adapter, Export
from loopcheck.diagnosis.examiner import Examination
from loopcheck.errors import AdapterError, UsageError
from loopcheck.invariants import BUILT_IN, Violation
from loopcheck.reporting.export.handover import export_examined
from loopcheck.reporting.export.replaying import replaying_test
from loopcheck.reporting.export.trial import Trial, try_script

_SECONDS: Final = 120
_TRIES: Final = 3  # A race does not show every time.


@dataclass(frozen=True)
class TriedScript:
    text: str
    suffix: str
    engine: str
    """Its name and version."""
    sentence: str | None
    """The violation that the script is to show, or None if the case passed."""
    standalone: bool
    """False for the pytest file that replays the case, which needs loopcheck."""
    trial: Trial

    @property
    def warning(self) -> str | None:
        """What the user should know before passing the script on."""
        if self.trial.result == "broken":
            return f"The script does not run properly:\n{self.trial.output}"
        if self.trial.result == "passes" and self.sentence:
            return f"The script does not fail, in {_TRIES} runs, although the case does."
        if self.trial.result == "fails" and not self.sentence:
            return f"The script fails, although the case passes:\n{self.trial.output}"
        return None


def tried_script(
    examination: Examination,
    adapter: Adapter,
    violation: Violation | None = None,
    *,
    engine: Engine | Adapter | None = None,
    settings: Mapping[str, object] | None = None,
) -> TriedScript:
    """The adapter's export for one violation, by default the first, or else a pytest file that replays the case.

    That file names `engine`, and passes `settings` to `loopcheck.examine`. It also serves where no one assertion on
    one engine can: for a user's own invariant, and with `resume_with` among the settings.
    """
    settings = {name: value for name, value in (settings or {}).items() if value}
    violation = violation or next(iter(examination.violations), None)
    built_in = violation is None or any(violation.invariant == invariant.name for invariant in BUILT_IN)
    own = _own_export(examination, adapter, violation) if built_in and "resume_with" not in settings else None
    name, sentence = f"{adapter.name} {adapter.version}", violation.sentence if violation else None
    heading = f"{name}: {sentence or 'This case passed.'}"
    export = own or replaying_test(examination.drawn.case, heading, engine or adapter, settings)
    for _ in range(_TRIES if violation else 1):
        trial = try_script(export, _SECONDS, f"{sentence} {violation.error}" if violation else "")
        if trial.result != "passes":
            break
    return TriedScript(export.text, export.suffix, name, sentence, own is not None, trial)


def _own_export(examination: Examination, adapter: Adapter, violation: Violation | None) -> Export | None:
    try:
        return export_examined(examination, adapter, violation)
    except AdapterError:
        raise
    except UsageError:  # The adapter has no export, or none for this case.
        return None
