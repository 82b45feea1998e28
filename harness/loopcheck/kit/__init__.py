"""What the adapters of Python engines share, so that each holds only what is its engine's own. See docs/kit.md."""

from loopcheck.kit.client import ClientAdapter
from loopcheck.kit.graph import END, START, Branch, Exit, Node, lower, region
from loopcheck.kit.hooks import Failure, Hooks, statements
from loopcheck.kit.ledger import record_from
from loopcheck.kit.scope import Site, pending
from loopcheck.kit.session import AsyncSession
from loopcheck.kit.source import indent
from loopcheck.kit.walk import walk

__all__ = [
    "END",
    "START",
    "AsyncSession",
    "Branch",
    "ClientAdapter",
    "Exit",
    "Failure",
    "Hooks",
    "Node",
    "Site",
    "indent",
    "lower",
    "pending",
    "record_from",
    "region",
    "statements",
    "walk",
]
