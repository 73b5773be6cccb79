"""Holds the API server's audit log against reckon's own."""

import json
from collections import Counter

from harness import Json


def _plural(kind: str) -> str:
    return kind.lower().removesuffix("y") + ("ies" if kind.endswith("y") else "s")


def _as_sent(event: Json) -> str:
    target, body = event["objectRef"], event.get("requestObject", {})
    verb = "-".join(filter(None, [event["verb"], target.get("subresource")]))
    version = "/".join(filter(None, [target.get("apiGroup"), target["apiVersion"]]))
    if verb == "delete":
        body = {"uid": body.get("preconditions", {}).get("uid")}
    place = [version, target["resource"], target.get("namespace", ""), target.get("name", "")]
    return json.dumps([verb, *place, body], sort_keys=True)


def _as_decided(write: Json) -> str:
    body = {"uid": write["uid"]} if write["verb"] == "delete" else write["body"]
    if write["verb"].startswith("patch"):
        body = body | {"metadata": body.get("metadata", {}) | {"resourceVersion": write["resourceVersion"]}}
    place = [write["apiVersion"], _plural(write["kind"]), write.get("namespace", ""), write["name"]]
    return json.dumps([write["verb"], *place, body], sort_keys=True)


def undecided(events: list[Json], records: list[Json]) -> list[str]:
    """The audited writes that are left when each has taken one decided write with its verb, object and body.

    A delete's body is its UID precondition. The audit log shows a create after defaulting, so its kind must have none.
    """
    decided = Counter(_as_decided(write) for record in records for write in record.get("writes", []))
    return list((Counter(map(_as_sent, events)) - decided).elements())
