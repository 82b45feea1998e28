"""Reads a FastGPT export, template or trace file into a `Program`."""

import hashlib
import json
from typing import Any

from .collector import uncollected
from .compiler import compile_workflow
from .errors import WorkflowError
from .program import App, Json, Program
from .shapes import expect, optional

MAX_BYTES = 50_000_000


@uncollected
def load(source: bytes | str | Json, *, strict: bool = True) -> Program:
    """Compile a workflow from the content of a file, or from parsed JSON that the caller no longer changes.

    With `strict=False`, a reference to an absent node is a warning and reads as a literal, as in FastGPT.
    """
    document = expect(_parse(source) if isinstance(source, bytes | str) else source, dict, "the file")
    apps = optional(document.get("apps"), dict, "apps")
    warnings: list[str] = []
    digest = hashlib.blake2b(digest_size=8)

    def build(raw: Any, place: str) -> App:
        try:
            workflow, content, remarks = compile_workflow(_unwrap(raw), apps, strict)
        except WorkflowError as error:
            raise WorkflowError(f"{place}{error}") from None
        warnings.extend(place + remark for remark in remarks)
        digest.update(content)
        return workflow

    main = build(document, "")
    children = {app_id: build(apps[app_id], f"app {app_id!r}: ") for app_id in sorted(apps)}
    return Program(main, children, digest.hexdigest(), tuple(warnings))


def _parse(source: bytes | str) -> Any:
    if len(source) > MAX_BYTES:
        raise WorkflowError(f"the file is larger than the limit of {MAX_BYTES} bytes")
    try:
        return json.loads(source)
    except json.JSONDecodeError as error:
        problem = error.msg.removesuffix(" at").removesuffix(" starting")
        place = f"line {error.lineno}, column {error.colno}"
        raise WorkflowError(f"the file is not complete, valid JSON: {problem} at {place}") from None
    except RecursionError:
        raise WorkflowError("the file's JSON is nested too deeply") from None
    except ValueError as error:
        raise WorkflowError(f"the file is not JSON text: {error}") from None


def _unwrap(raw: Any) -> Json:
    document = expect(raw, dict, "the workflow")
    if "nodes" not in document and "workflow" in document:
        document = expect(document["workflow"], dict, "workflow")
    if "nodes" not in document:
        raise WorkflowError("this is not a FastGPT workflow: there is no 'nodes', at the top or under 'workflow'")
    return document
