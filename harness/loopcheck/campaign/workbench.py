"""All that a worker loads to do its jobs: the engine, any other build of it, the grammar and the invariants."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property

from loopcheck.baseline.against import BaseBuild
from loopcheck.baseline.switch import Switch
from loopcheck.campaign.engines import Engine, checked_adapter
from loopcheck.campaign.settings import Settings
from loopcheck.contract.adapter import Adapter
from loopcheck.diagnosis.examiner import Examination, Examiner
from loopcheck.diagnosis.smoke import check_rules, smoke_test
from loopcheck.errors import UsageError
from loopcheck.execution.runner import Execute, Subject, execute
from loopcheck.redaction import redacted
from loopcheck_strategies.capabilities import Capabilities
from loopcheck_strategies.case import Case
from loopcheck_strategies.corpus import CLASSICS
from loopcheck_strategies.grammar import Drawn, Grammar
from loopcheck_strategies.support import unsupported
from loopcheck_strategies.validity import validate


@dataclass(frozen=True)
class Build:
    """What an adapter says of itself, for a process that does not load it."""

    name: str
    version: str
    capabilities: Capabilities
    concurrency: int
    isolated: bool

    @classmethod
    def of(cls, examiner: Examiner) -> "Build":
        adapter = examiner.subject.adapter
        capabilities = replace(examiner.capabilities, notes=tuple(map(redacted, examiner.capabilities.notes)))
        isolated = adapter.isolated and (examiner.subject.upgrade or adapter).isolated
        return cls(adapter.name, redacted(adapter.version), capabilities, adapter.concurrency, isolated)


class Workbench:
    def __init__(self, settings: Settings, execute: Execute = execute) -> None:
        self.settings = settings
        self.base: BaseBuild | None = None
        self.switch: Switch | None = None
        self._profile, invariants = settings.load_profile(), settings.load_invariants()
        with ExitStack() as self._cleanup:
            adapter = self._load(settings.engine)
            subject = Subject(adapter, timeout=settings.timeout or adapter.timeout)
            self.examiner = Examiner(subject, invariants, execute)
            if settings.base:
                self.base = BaseBuild(self._examiner_of(self._load(settings.base)))
            if settings.resume_with is not None:
                self._prepare_switch(adapter, Engine(command=settings.resume_with))
            self._cleanup = self._cleanup.pop_all()

    def close(self) -> None:
        self._cleanup.close()

    def introduce(self, _: object = None) -> tuple[Build, Build | None]:
        return Build.of(self.examiner), Build.of(self.base.examiner) if self.base else None

    def smoke_test(self, _: object = None) -> None:
        smoke_test(self.examiner)
        if self.base:
            smoke_test(self.base.examiner)
        elif not self.settings.baseline:  # A gate's adapter is in use, and what goes wrong there is a finding.
            check_rules(self.examiner, self._profile.never)

    def draw(self, number: int) -> Drawn:
        """The campaign's case of this number, from 1. It depends on no baseline and on no earlier case."""
        if number <= len(self._classics):
            return self._classics[number - 1]
        return self._grammar.generate(self.settings.seed, number)

    def examine_given(self, case: Case) -> Examination:
        """Examine a case that the grammar did not just make for this engine."""
        validate(case)
        drawn = Drawn.of(case)
        if reason := unsupported(case, drawn.expected, self.examiner.capabilities):
            raise UsageError(f"the {self.examiner.subject.adapter.name} adapter cannot run this case: {reason}")
        return self.examiner.examine(drawn)

    @cached_property
    def _grammar(self) -> Grammar:
        return Grammar(self.examiner.capabilities, self._profile)

    @cached_property
    def _classics(self) -> list[Drawn]:
        classics = map(Drawn.of, CLASSICS if self.settings.corpus else ())
        return [one for one in classics if not unsupported(one.case, one.expected, self.examiner.capabilities)]

    def _load(self, engine: Engine | Adapter) -> Adapter:
        """An adapter that the caller passed in is the caller's to close."""
        if not isinstance(engine, Engine):
            return checked_adapter(engine)
        adapter = engine.load()
        self._cleanup.callback(adapter.close)
        return adapter

    def _examiner_of(self, adapter: Adapter, upgrade: Adapter | None = None) -> Examiner:
        return replace(self.examiner, subject=Subject(adapter, upgrade, self.examiner.subject.timeout))

    def _prepare_switch(self, old: Adapter, new_build: Engine) -> None:
        if "cold" not in old.capabilities.features:
            raise UsageError(f"--resume-with needs saved state, and the {old.name} adapter has no cold resume")
        new, old_build = self._load(new_build), self.settings.engine
        # The switch also changes the process, so a build that is tried alone does too, wherever it can.
        old_twin = self._load(old_build) if isinstance(old_build, Engine) and old_build.command else old
        self.switch = Switch(self._examiner_of(old, old_twin), self._examiner_of(new, self._load(new_build)))
        self.examiner = self._examiner_of(old, new)
