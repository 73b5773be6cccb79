"""Pointers into objects, and the values that cases expect there. tests/README.md has the syntax."""

import base64
import json
import re
import urllib.parse
from typing import Any


def decode(text: str, how: str) -> Any:
    if how == "json":
        return json.loads(text)
    if how == "dataurl":
        head, payload = text.split(",", 1)
        return decode(payload, "base64") if head.endswith(";base64") else urllib.parse.unquote(payload)
    return base64.b64decode(text).decode()


def follow(value: Any, pointer: str) -> Any:
    """The part at `pointer`, or None."""
    for escaped in pointer.split("/")[1:]:
        step = escaped.replace("~1", "/").replace("~0", "~")
        if step.startswith("|") and isinstance(value, str):
            value = decode(value, step[1:])
        elif isinstance(value, list) and (picked := re.fullmatch(r"\[(\w+)=(.*)\]", step)):
            value = next((item for item in value if item.get(picked[1]) == picked[2]), None)
        elif isinstance(value, list) and step.isdigit() and int(step) < len(value):
            value = value[int(step)]
        elif isinstance(value, dict):
            value = value.get(step)
        else:
            return None
    return value


def _in_any_order(items: list[Any]) -> list[str]:
    return sorted(json.dumps(item, sort_keys=True) for item in items)


def matches(actual: Any, wanted: Any) -> bool:
    if wanted is None or actual is None:
        return wanted is actual
    if isinstance(wanted, dict) and "$regex" in wanted:
        return isinstance(actual, str) and re.search(wanted["$regex"], actual) is not None
    if isinstance(wanted, dict) and "$set" in wanted:
        return isinstance(actual, list) and _in_any_order(actual) == _in_any_order(wanted["$set"])
    return bool(wanted == {"$any": True} or actual == wanted)


def mismatch(obj: Any, fields: dict[str, Any]) -> str | None:
    """Describes the first field that is not as wanted."""
    for pointer, wanted in fields.items():
        if not matches(actual := follow(obj, pointer), wanted):
            return f"{pointer} is {json.dumps(actual)[:400]}, wanted {json.dumps(wanted)[:400]}"
    return None
