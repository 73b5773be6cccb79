"""Logs that earlier versions wrote still open whole."""

import collections
import hashlib
import json
import shutil

import pytest

from harness import ROOT
from harness.aks import AGENT_POOL, AksCluster

FORMATS = sorted(folder.name for folder in (ROOT / "tests/fixtures").glob("format-*"))


@pytest.fixture(params=FORMATS)
def stored(request, tmp_path):
    return shutil.copytree(ROOT / "tests/fixtures" / request.param, tmp_path / "stored")


def digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def contents(reckon, source, *key):
    """Made of what was stored alone, so that new keys in the output do not change it."""
    verdict = reckon.json("verify", source, *key)
    records = reckon.records(*key, "--show-secrets", source=source)
    objects = reckon.json("get", source, "all", "-A", "--show-secrets", *key)["items"]
    bodies = [[r.get(name) for name in ("seq", "time", "object", "answer", "config", "note")] for r in records]
    return {
        "verify": {name: verdict[name] for name in ("intact", "firstRecord", "lastGoodRecord", "segments")},
        "records": dict(collections.Counter(record["type"] for record in records)),
        "bodies": digest(bodies),
        "writes": digest([(w["verb"], w["name"], w.get("body")) for r in records for w in r.get("writes", [])]),
        "objects": {f"{obj['kind']}/{obj['metadata']['name']}": digest(obj) for obj in objects},
    }


@pytest.mark.parametrize("name", ["data", "sealed.reckon", "masked.reckon"])
def test_it_opens_whole(stored, name, reckon):
    key = [] if name.startswith("masked") else ["--key-file", stored / "key"]
    assert contents(reckon, stored / name, *key) == json.loads((stored / "expected.json").read_text())[name]


@pytest.mark.parametrize("name", ["sliced", "imported"])
def test_a_directory_with_an_index_opens_whole(name, reckon):
    stored = ROOT / "tests/fixtures/format-2"
    expected = json.loads((stored / "expected.json").read_text())[name]
    assert contents(reckon, stored / name, "--key-file", stored / "key") == expected


def test_an_import_merges_with_the_facts_of_an_earlier_one(reckon, tmp_path):
    stored = shutil.copytree(ROOT / "tests/fixtures/format-2", tmp_path / "stored")
    key = ("--key-file", stored / "key")
    before = reckon.records(*key, source=stored / "imported")
    reckon("import", ROOT / "tests/fixtures/fight.json", "--data-dir", stored / "imported", *key)
    # The first two records name the program and the kinds that it knows.
    assert reckon.records(*key, source=stored / "imported")[2:] == before[2:]


@pytest.mark.parametrize("name", ["data", "sealed.reckon"])
def test_it_replays(stored, name, reckon):
    counts = reckon.json("replay", stored / name, "--key-file", stored / "key")
    assert counts["decisions"] > 0 and counts["diverged"] == 0 and counts["unverifiable"] == 0


def test_the_operator_continues_it(stored, plane, namespace, reckon):
    key = ("--key-file", stored / "key")
    before = reckon.records(*key, source=stored / "data")
    cluster = AksCluster(plane.api, namespace)
    cluster.add_pool("new")
    flags = (*key, "--controllers=aks-pool", "--retain=forever")
    operator = reckon.run(plane.kubeconfig, *flags, data_dir=stored / "data")
    plane.api.wait_for(cluster.ref(AGENT_POOL, "new"))
    operator.stop()

    assert reckon.records(*key, source=stored / "data")[: len(before)] == before
    assert f"format-{json.loads((stored / 'data/reckon.json').read_text())['format']}" == FORMATS[-1]
    assert reckon.json("verify", stored / "data", *key)["intact"]
    counts = reckon.json("replay", stored / "data", *key, "--from", str(len(before) + 1))
    assert counts["decisions"] > 0 and counts["diverged"] == 0
    pools = reckon.json("get", stored / "data", "azuremanagedmachinepools", "-A", *key)["items"]
    assert [pool["metadata"]["name"] for pool in pools] == ["new"]


def test_the_format_that_is_written_today_has_a_stored_log(reckon):
    reckon("import", ROOT / "deploy/examples/aks-pool.yaml", "--data-dir", reckon.data_dir)
    assert f"format-{json.loads((reckon.data_dir / 'reckon.json').read_text())['format']}" in FORMATS
