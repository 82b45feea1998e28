"""`loopcheck serve`."""

from contextlib import closing

from loopcheck.cli.options import EngineName, Faults, Url
from loopcheck.garbage import collecting_less


def serve(engine: EngineName = None, faults: Faults = None, url: Url = None) -> None:
    """Speak the engine's side of the --exec protocol for a Python adapter."""
    from loopcheck.campaign.engines import Engine
    from loopcheck.protocol import serve as protocol

    protocol.reserve_streams()
    with closing(Engine(engine, tuple(faults or ()), url=url).load()) as adapter, collecting_less():
        protocol.serve(adapter)
