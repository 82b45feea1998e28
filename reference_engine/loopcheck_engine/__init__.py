"""A reference engine for workflows in FastGPT's format, in which pausing never changes the result."""

from .chat import Chat, Turn
from .engine import Engine
from .errors import AnswerError, NodeError, SnapshotError, WorkflowError
from .host import Ask, Limits, NodeKind, StandIn, Wrapper
from .loader import load
from .nodes.services import typed_outputs
from .pausing.durability import Journal, Result
from .program import Node, NodeOutput, Program
from .rows import Entry
from .store import ChatStore, StoredChat
from .values import MISSING

__all__ = [
    "MISSING",
    "AnswerError",
    "Ask",
    "Chat",
    "ChatStore",
    "Engine",
    "Entry",
    "Journal",
    "Limits",
    "Node",
    "NodeError",
    "NodeKind",
    "NodeOutput",
    "Program",
    "Result",
    "SnapshotError",
    "StandIn",
    "StoredChat",
    "Turn",
    "WorkflowError",
    "Wrapper",
    "load",
    "typed_outputs",
]
