"""JSON Schema, as pydantic writes it, as TypeScript."""

import json
import re
from collections.abc import Mapping
from typing import Any

from orchestrator.text import indent

_SIMPLE = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean", "null": "null"}


def type_of(schema: Any) -> str:
    """A reference is to a member of the namespace `Reply`."""
    match schema:
        case {"$ref": reference}:
            return f"Reply.{reference.rpartition('/')[2]}"
        case {"const": value}:
            return json.dumps(value)
        case {"enum": values}:
            return " | ".join(map(json.dumps, values))
        case {"anyOf": kinds}:
            return " | ".join(map(type_of, kinds))
        case {"allOf": parts}:
            return " & ".join(map(_operand, parts))
        case {"type": "array", "items": items}:
            return f"{_operand(items)}[]"
        case {"type": "object", "properties": _}:
            return _object(schema)
        case {"type": "object"}:
            return f"Record<string, {type_of(schema.get('additionalProperties', True))}>"
        case {"type": str(kind)} if kind in _SIMPLE:
            return _SIMPLE[kind]
    return "unknown"


def block(members: list[str]) -> str:
    return "{\n" + indent("\n".join(members)) + "\n}" if members else "{}"


def commented(text: str | None, declaration: str) -> str:
    escaped = " ".join((text or "").split()).replace("*/", r"*\/")
    return f"/** {escaped} */\n{declaration}" if escaped else declaration


def camel_case(name: str) -> str:
    return re.sub(r"[-_](.)", lambda found: found[1].upper(), name)


def _operand(schema: Mapping[str, Any]) -> str:
    written = type_of(schema)
    return f"({written})" if schema.keys() & {"anyOf", "enum"} else written


def _object(schema: Mapping[str, Any]) -> str:
    members = [
        f"{name}{'?' * (name not in schema.get('required', ()))}: {type_of(kind)};"
        for name, kind in schema["properties"].items()
    ]
    return block([*members, "[key: string]: unknown;"] if schema.get("additionalProperties") else members)
