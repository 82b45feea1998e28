"""The protocol's JSON Schema. `python -m loopcheck.protocol.schema` prints it."""

import json
from typing import Any

from pydantic import TypeAdapter

from loopcheck.protocol.messages import FROM_ENGINE, PROTOCOL, TO_ENGINE


def schema() -> dict[str, Any]:
    sides: list[tuple[str, Any, TypeAdapter[Any]]] = [
        ("ToEngine", "validation", TO_ENGINE),
        ("FromEngine", "validation", FROM_ENGINE),
    ]
    roots, shared = TypeAdapter.json_schemas(sides)
    definitions = {name: root for (name, _), root in roots.items()} | shared["$defs"]
    # The classes default their tags for convenience, but a line must carry its own.
    for definition in definitions.values():
        for tag in {"type", "kind"} & definition.get("properties", {}).keys():
            definition["properties"][tag].pop("default", None)
            definition["required"] = list(dict.fromkeys([tag, *definition.get("required", ())]))
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"One line of loopcheck protocol {PROTOCOL}",
        "anyOf": [{"$ref": f"#/$defs/{name}"} for name, _, _ in sides],
        "$defs": definitions,
    }


if __name__ == "__main__":
    print(json.dumps(schema(), indent=1))
