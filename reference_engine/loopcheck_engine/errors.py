"""The exceptions that the engine raises, and the one that a node kind raises."""


class WorkflowError(ValueError):
    """A workflow cannot be loaded. The message names the place."""


class SnapshotError(ValueError):
    """Saved text is damaged, has another format version, or belongs to another workflow."""


class AnswerError(ValueError):
    """An answer was refused. The chat is unchanged."""


class NodeError(Exception):
    """Raised by a node kind to fail its node. `points` is what the failed attempt cost."""

    def __init__(self, message: str, points: float = 0) -> None:
        super().__init__(message)
        self.message = message
        self.points = points
