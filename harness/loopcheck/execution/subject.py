"""The adapter or adapters that a case is played against."""

from dataclasses import dataclass, replace
from functools import cached_property

from loopcheck.contract.adapter import DEFAULT_TIMEOUT, JUDGED_BY_CONTROL, Adapter
from loopcheck_strategies.capabilities import ACTION_FEATURES, Capabilities


@dataclass(frozen=True)
class Subject:
    """What is under test. With `upgrade`, that build takes over at the first answer, from saved state."""

    adapter: Adapter
    upgrade: Adapter | None = None
    timeout: float = DEFAULT_TIMEOUT

    @cached_property
    def capabilities(self) -> Capabilities:
        declared = self.adapter.capabilities
        if self.upgrade is None:
            return declared
        # A control never pauses, so it would stay on the old build, whose record may rightly have another shape.
        lacking = JUDGED_BY_CONTROL | (ACTION_FEATURES - self.upgrade.capabilities.features)
        only_with = {name: when for name, when in declared.only_with.items() if name not in lacking}
        return replace(declared, features=declared.features - lacking, only_with=only_with)
