"""Copies of Secrets are in no output, and credentials outside Secrets are in no export or report."""

import base64
import json

import pytest

from harness.leaks import copies_of, copies_shown, holds

CANARY = "canary-5d1e08b7c4"


def thing(kind, name, version, annotations=None, **fields):
    metadata = {"namespace": "shop", "name": name, "uid": name, "resourceVersion": str(version)}
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata | {"annotations": annotations or {}}, **fields}


def history(reckon, objects):
    source = reckon.folder / "watch.jsonl"
    source.write_text("".join(json.dumps({"type": "MODIFIED", "object": each}) + "\n" for each in objects))
    return source


def exported(reckon, source, *flags):
    bundle = reckon.folder / "out.reckon"
    reckon("export", source, "--out", bundle, *flags)
    return reckon("log", bundle, "-o", "json", "--show-secrets").stdout


@pytest.mark.parametrize("kind", ["Secret", "Service"])
def test_a_copy_of_a_secret_is_in_no_output(reckon, kind):
    copies = copies_of(thing("Secret", "db", 1, data={"password": base64.b64encode(CANARY.encode()).decode()}))
    harmless = {"meta.helm.sh/release-name": "billing"}
    source = history(reckon, [thing(kind, "db", 1), thing(kind, "db", 2, copies | harmless)])

    for command, *words in [
        ["get", kind, "-o", "json"],
        ["log", "-o", "json"],
        ["diff", f"{kind}/db"],
        ["explain", f"{kind}/db", "-o", "json"],
        ["report", "--out", "-"],
    ]:
        masked = reckon(command, source, *words, exit_code=None).stdout
        assert not any(copies_shown(masked, CANARY, copies)) and "billing" in masked, command
        whole = reckon(command, source, *words, "--show-secrets", exit_code=None).stdout
        assert all(copies_shown(whole, CANARY, copies)), command
    bundle = exported(reckon, source, "--keep-env", "--keep-configmaps", "--keep-commands")
    assert not any(copies_shown(bundle, CANARY, copies))


def workload(reckon):
    container = {
        "name": "web",
        "image": "web:1.2.3",
        "env": [{"name": "DB_PASSWORD", "value": f"{CANARY}-env"}, {"name": "CACHE_MB", "value": "4096000"}],
        "args": [f"--token={CANARY}-arg"],
    }
    ended = {"state": {"terminated": {"message": f"cannot reach postgres://app:{CANARY}-end@db"}}}
    objects = [
        thing("Pod", "web", 1, spec={"containers": [container]}, status={"containerStatuses": [ended]}),
        thing("ConfigMap", "web", 2, data={"password": f"{CANARY}-map"}),
    ]
    for each in objects:
        each["metadata"]["annotations"]["kapp.k14s.io/original"] = json.dumps(each)
    event = thing("Event", "web", 3, involvedObject={"kind": "Pod", "name": "web"}, message=f"{CANARY}-env is wrong")
    return history(reckon, [*objects, event])


def test_an_export_keeps_only_what_it_is_told_to(reckon):
    source = workload(reckon)
    masked = exported(reckon, source)
    assert not holds(masked, CANARY) and "4096000" not in masked
    assert "web:1.2.3" in masked and "cannot reach postgres://app:" in masked
    for flag, place in {"--keep-env": "env", "--keep-commands": "arg", "--keep-configmaps": "map"}.items():
        kept = exported(reckon, source, flag)
        assert [each for each in ("env", "arg", "map", "end") if f"{CANARY}-{each}" in kept] == [place]


def test_a_report_masks_credentials_and_keeps_settings(reckon):
    source = workload(reckon)
    page = reckon("report", source, "--out", "-").stdout
    assert not holds(page, CANARY) and "4096000" in page and "web:1.2.3" in page
    whole = reckon("report", source, "--out", "-", "--show-secrets").stdout
    assert all(f"{CANARY}-{place}" in whole for place in ("env", "arg", "map", "end"))
