"""Histories for the report's tests and its benchmark."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from harness import Json
from harness.reckon import Argument, Reckon


def version(number: int, name: str, manager: str, data: Json, kind: str = "ConfigMap") -> Json:
    """A watch event, `number` seconds into 2026."""
    time = datetime.fromtimestamp(1_767_225_600 + number, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    fields: Json = {"f:data": {f"f:{key}": {} for key in data}}
    metadata: Json = {"namespace": "shop", "name": name, "uid": name, "resourceVersion": str(number)}
    metadata["managedFields"] = [{"manager": manager, "operation": "Update", "time": time, "fieldsV1": fields}]
    return {"type": "MODIFIED", "object": {"apiVersion": "v1", "kind": kind, "metadata": metadata, "data": data}}


def watch_file(reckon: Reckon, events: Iterable[Json]) -> Path:
    source = reckon.folder / "watch.jsonl"
    source.write_text("".join(json.dumps(event) + "\n" for event in events))
    return source


def report_of(reckon: Reckon, source: Path | Iterable[Json], *flags: Argument) -> Path:
    page = reckon.folder / "report.html"
    reckon("report", source if isinstance(source, Path) else watch_file(reckon, source), *flags, "--out", page)
    return page
