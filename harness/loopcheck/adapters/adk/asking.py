"""How a node asks, in both graphs and dynamic workflows."""

from loopcheck_strategies.case import Options


def key_source(options: Options) -> str:
    """A function from a label to an interrupt id. Without its numbers, a label is the same in every iteration."""
    parts = "[part for part in label if isinstance(part, str)]" if options["asking"] == "rerun-same-id" else "label"
    return f"def key(label):\n    return json.dumps({parts})\n"


def answer(label: str) -> str:
    return f"ctx.resume_inputs[key({label})]"


def unless_answered(label: str) -> list[str]:
    return [
        f"if key({label}) not in ctx.resume_inputs:",
        f"    return RequestInput(interrupt_id=key({label}), payload={label})",
    ]
