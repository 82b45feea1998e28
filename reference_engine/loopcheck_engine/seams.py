"""The replaceable parts of the engine's pause and resume mechanism."""

from dataclasses import dataclass, field

from .frame import Handler
from .pausing.asks import Asks
from .pausing.calls import Calls
from .pausing.chat_layer import ChatLayer
from .pausing.durability import Durability
from .pausing.levels import Levels
from .pausing.loop_run import LoopRuns
from .pausing.old_loop import OldLoops
from .pausing.parallel_run import ParallelRuns
from .pausing.storage import Storage


@dataclass
class Seams:
    chat: ChatLayer = field(default_factory=ChatLayer)
    storage: Storage = field(default_factory=Storage)
    levels: Levels = field(default_factory=Levels)
    asks: Asks = field(default_factory=Asks)
    loop_runs: LoopRuns = field(default_factory=LoopRuns)
    old_loops: OldLoops = field(default_factory=OldLoops)
    parallel_runs: ParallelRuns = field(default_factory=ParallelRuns)
    calls: Calls = field(default_factory=Calls)
    durability: Durability = field(default_factory=Durability)

    def __post_init__(self) -> None:
        self.handlers: dict[str, Handler] = {
            "formInput": self.asks,
            "userSelect": self.asks,
            "loopRun": self.loop_runs,
            "loop": self.old_loops,
            "parallelRun": self.parallel_runs,
            "appModule": self.calls,
            "pluginModule": self.calls,
        }


CORRECT = Seams()
