"""Asks the API server, and so the operator's webhooks, what it would store."""

import copy
import functools
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from harness import Json
from harness.api import Api
from postgres.oracle.manifests import VERSION, Manifest

NAMESPACE = "admission"


@dataclass
class Verdict:
    refusal: str = ""
    causes: tuple[str, ...] = ()  # As FIELD: MESSAGE.
    stored: Json | None = None


@dataclass
class Variant:
    """A valid object with a merge patch applied. If `before` is set, the patch is an update of that object."""

    name: str
    valid: bool
    obj: Json
    before: Json | None


def merged(target: Any, patch: Any) -> Any:
    if not isinstance(patch, dict):
        return copy.deepcopy(patch)
    result = dict(target) if isinstance(target, dict) else {}
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = merged(result.get(key), value)
    return result


def _as_patch(row: Json) -> Json:
    """A row is a patch of the spec, with a dotted key for nested ones. `metadata` and `status` mean the object's."""
    patch: Json = {}
    for key, value in row.items():
        steps = key.split(".") if key.startswith(("metadata", "status")) else ["spec", *key.split(".")]
        place = functools.reduce(lambda parent, step: parent.setdefault(step, {}), steps[:-1], patch)
        place[steps[-1]] = value
    return patch


@functools.cache
def variants() -> list[Variant]:
    found = []
    for kind, section in yaml.safe_load(Path(__file__).with_name("variants.yaml").read_text()).items():
        base = {"apiVersion": VERSION, "kind": kind, "metadata": {"namespace": NAMESPACE, "name": "db"}}
        base["spec"] = section["base"]
        for verdict in ("invalid", "valid"):
            for name, row in section[verdict].items():
                *earlier, last = map(_as_patch, row if isinstance(row, list) else [row])
                before = merged(base, earlier[0]) if earlier else None
                obj = last if before else merged(base, last)
                found.append(Variant(f"{kind}: {name}", verdict == "valid", obj, before))
    return found


def submit(api: Api, method: str, obj: Json, dry_run: bool = False) -> Verdict:
    path = api.path(obj, named=method != "POST") + "?fieldValidation=Strict" + "&dryRun=All" * dry_run
    media = "application/json" if method == "POST" else "application/merge-patch+json"
    code, text = api._exchange(method, path, json.dumps(obj).encode(), media)
    reply = json.loads(text)
    if code >= 300:
        causes = reply.get("details", {}).get("causes") or [reply]
        return Verdict(reply["message"], tuple(f"{cause.get('field')}: {cause['message']}" for cause in causes))
    metadata = {key: reply["metadata"].get(key) for key in ("labels", "annotations")}
    return Verdict(stored={"spec": reply.get("spec"), "metadata": metadata})


def _judge_update(api: Api, name: str, before: Json, patch: Json) -> Verdict:
    identity = {"apiVersion": VERSION, "kind": before["kind"], "metadata": {"namespace": NAMESPACE, "name": name}}
    left_alone = {"metadata": {"annotations": {"cnpg.io/reconciliationLoop": "disabled"}}}
    before = merged(merged(before, identity), left_alone)
    if (verdict := submit(api, "POST", before)).refusal:
        return verdict
    api.patch_status(before, before.get("status", {}))
    verdict = submit(api, "PATCH", patch | merged(identity, {"metadata": patch.get("metadata", {})}), dry_run=True)
    api.destroy(before)
    return verdict


def judge_all(api: Api, manifests: list[Manifest]) -> dict[str, Verdict]:
    """By a variant's name, or by MANIFEST: KIND/NAME."""
    api.ensure_namespace(NAMESPACE)
    verdicts = {}
    for number, variant in enumerate(variants()):
        if variant.before:
            verdicts[variant.name] = _judge_update(api, f"db{number}", variant.before, variant.obj)
        else:
            verdicts[variant.name] = submit(api, "POST", variant.obj, dry_run=True)
    for manifest in manifests:
        for obj in manifest.read()[0]:
            obj["metadata"]["namespace"] = NAMESPACE
            name = f"{manifest.name}: {obj['kind']}/{obj['metadata']['name']}"
            verdicts[name] = submit(api, "POST", obj, dry_run=True)
    return verdicts
