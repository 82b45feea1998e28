"""A folder of known bugs: one saved case for each, the capabilities that the engine had, and the gate's memory."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, Final

from loopcheck.baseline.memory import Memory
from loopcheck.contract.adapter import COLD_PROCESS
from loopcheck.diagnosis.finding import Finding
from loopcheck.errors import UsageError
from loopcheck.files import write_atomically
from loopcheck.invariants import Signature
from loopcheck_strategies.capabilities import Capabilities
from loopcheck_strategies.case import Case, InvalidCase
from loopcheck_strategies.casefile import FORMAT, case_from_json, case_to_json, dump_document, parse, read_document
from loopcheck_strategies.sizes import THRESHOLDS
from loopcheck_strategies.values import show

MANIFEST: Final = "baseline.json"
_MANIFEST_FORMAT: Final = 2
_MAX_MANIFEST_BYTES: Final = 50_000_000
_ODD_AND_LONG: Final = "odd values and long cases"
_LIMIT: Final = "limit on "
_NEVER: Final = "never a value of the kind "


@dataclass(frozen=True)
class SavedCase:
    path: Path
    case: Case
    sentence: str
    signatures: list[Signature]
    """The first is the one that the case was shrunk for."""
    trigger: frozenset[str]
    flaky: bool


@dataclass(frozen=True)
class Baseline:
    abilities: frozenset[str] = frozenset()
    cases: tuple[SavedCase, ...] = ()
    engine: str | None = None
    manifest: Path | None = None
    memory: Memory = field(default_factory=Memory)

    def require_engine(self, name: str) -> None:
        """On another engine every known bug would look fixed, and an update would delete it."""
        if self.engine not in (None, name):
            raise UsageError(
                f"{self.manifest} is for the engine {self.engine!r}, not {name!r}: name another folder with --baseline "
                'or, if the engine was renamed, change "engine" in that file'
            )


@dataclass
class _Manifest:
    format: int
    engine: str
    capabilities: list[str]
    loopcheck: str = ""
    remembered: dict[str, str] = field(default_factory=dict)


@dataclass
class _FindingEntry:
    sentence: str
    signatures: list[Signature]
    trigger: list[str]
    flaky: bool = False


def abilities(capabilities: Capabilities) -> frozenset[str]:
    """What the adapter lets loopcheck test. Losing any of it would turn a gate green by looking away."""
    options = (f"option {name}={show(value)}" for name, values in capabilities.options.items() for value in values)
    recorded = (f"records {kind}" for kind in capabilities.recorded)
    bans = (f"no {inner} inside {outer}" for outer, inners in capabilities.never_inside.items() for inner in inners)
    limits = (f"{_LIMIT}{name} {limit}" for name, limit in capabilities.limits.items())
    never = (f"{_NEVER}{kind}" for kind in capabilities.never_values)
    ties = (
        f"no {feature} inside option {name}={show(value)}"
        for feature, condition in capabilities.only_with.items()
        for name, values in condition.items()
        for value in capabilities.options[name]
        if value not in values
    )
    return frozenset((*capabilities.features, *options, *recorded, *bans, *limits, *never, *ties, _ODD_AND_LONG))


def vanished(before: frozenset[str], capabilities: Capabilities) -> list[str]:
    now = abilities(capabilities)
    # Only --exec offers the choice of a process, and the same engine may come by another way.
    kept_apart = ("no ", _LIMIT, _NEVER, f"option {COLD_PROCESS}=")
    lost = {ability for ability in before - now if not ability.startswith(kept_apart)}
    lost.update(_tighter_limits(before, capabilities))
    # A ban that comes with a new feature takes nothing away.
    bans = (ability.removeprefix("no ") for ability in now - before if ability.startswith("no "))
    return sorted(lost.union(ban for ban in bans if before.issuperset(ban.split(" inside "))))


def _tighter_limits(before: frozenset[str], capabilities: Capabilities) -> Iterator[str]:
    """A baseline from a grammar without odd values and long cases loses only what ordinary cases reach."""
    was_tested = _ODD_AND_LONG in before
    if was_tested:
        yield from (f"{kind} values" for kind in capabilities.never_values if f"{_NEVER}{kind}" not in before)
    declared = dict(one.removeprefix(_LIMIT).partition(" ")[::2] for one in before if one.startswith(_LIMIT))
    for name, limit in capabilities.limits.items():
        old = declared.get(name, "")
        if limit < (int(old) if old.isdecimal() else math.inf if was_tested else THRESHOLDS[name][0]):
            yield f"{name} over {limit}"


def load_baseline(folder: Path, *, may_be_new: bool = False) -> Baseline:
    files = sorted(path for path in folder.glob("*.json") if path.name != MANIFEST and not path.name.startswith("."))
    if not (folder / MANIFEST).is_file():
        if may_be_new and not files and not folder.is_file():
            return Baseline()
        advice = "name a new or empty folder" if may_be_new else "make one with --update-baseline"
        raise UsageError(f"{folder} is not a baseline, as it has no {MANIFEST}: {advice}")
    document = read_document(folder / MANIFEST, _MANIFEST_FORMAT, _MAX_MANIFEST_BYTES)
    try:
        manifest = parse(_Manifest, document)
    except InvalidCase as problem:
        raise UsageError(f"{folder / MANIFEST}: {problem}") from None
    # Another version may name the same violation differently.
    memory = Memory(manifest.remembered if manifest.loopcheck == version("loopcheck") else {})
    cases = tuple(map(_load_saved, files))
    return Baseline(frozenset(manifest.capabilities), cases, manifest.engine, folder / MANIFEST, memory)


def _load_saved(path: Path) -> SavedCase:
    document = read_document(path)
    try:
        case = case_from_json(document)
        if "finding" not in document:
            raise InvalidCase('it has no "finding", so it names no known bug')
        known = parse(_FindingEntry, document["finding"])
        if not known.signatures:
            raise InvalidCase("its finding has no signature")
    except InvalidCase as problem:
        raise UsageError(f"{path}: {problem}") from None
    return SavedCase(path, case, known.sentence, known.signatures, frozenset(known.trigger), known.flaky)


def finding_document(finding: Finding) -> str:
    """A case file that also says what it shows. Copied into a baseline's folder, it is a known bug."""
    signatures = dict.fromkeys([finding.signature, *(cause.signature for cause in finding.examination.causes)])
    known: dict[str, Any] = {
        "sentence": finding.violation.sentence,
        "signatures": [signature._asdict() for signature in signatures],
        "trigger": sorted(map(str, finding.trigger)),
        "flaky": finding.kind == "flaky",
    }
    return dump_document({"format": FORMAT, "finding": known} | case_to_json(finding.case))


def save_baseline(
    folder: Path,
    engine: str,
    capabilities: Capabilities,
    memory: Memory,
    findings: Sequence[Finding],
    outdated: Sequence[Path],
) -> None:
    """Adds before it removes, so that the folder is a whole baseline at every moment."""
    manifest = _Manifest(_MANIFEST_FORMAT, engine, sorted(abilities(capabilities)), version("loopcheck"), memory.cases)
    write_atomically(folder / MANIFEST, dump_document(asdict(manifest)))
    written = {folder / finding.file_name(): finding_document(finding) for finding in findings}
    for path, text in written.items():
        write_atomically(path, text)
    for path in set(outdated) - written.keys():
        path.unlink()
