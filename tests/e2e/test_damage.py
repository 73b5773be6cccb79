"""Damaged bundles and data directories, as the commands meet them. The unit tests try every byte."""

import json
import random
import shutil

import pytest

from harness import ROOT
from harness.aks import AGENT_POOL, AksCluster

STORED = ROOT / "tests/fixtures/format-1"
KEY = ("--key-file", STORED / "key")
READERS = [("log", "-o", "json"), ("get", "all", "-A", "-o", "json"), ("replay", "-o", "json"), ("diagnose",)]


def answers(reckon, source):
    return [reckon(command, source, *rest, *KEY, exit_code=None) for command, *rest in READERS]


def check_never_misread(reckon, source, whole, what):
    """Each command answers as on the whole log, or else it complains. Returns whether `verify` saw damage."""
    verdict = reckon("verify", source, *KEY, exit_code=None)
    assert verdict.returncode in (0, 1, 2), what
    for found, wanted in zip(answers(reckon, source), whole, strict=True):
        assert found.returncode in (0, 1, 2), (what, found.args)
        if (found.returncode, found.stdout) != (wanted.returncode, wanted.stdout):
            assert verdict.returncode != 0 and found.stderr not in ("", wanted.stderr), (what, found.args)
    return verdict.returncode != 0


def flipped(data, dice):
    at = dice.randrange(len(data))
    return data[:at] + bytes([data[at] ^ (1 << dice.randrange(8))]) + data[at + 1 :]


def cut(data, dice):
    return data[: dice.randrange(len(data))]


@pytest.mark.parametrize("rounds", [3, pytest.param(100, marks=pytest.mark.long)])
@pytest.mark.parametrize("name", ["masked.reckon", "sealed.reckon"])
def test_a_damaged_bundle_is_never_misread(reckon, tmp_path, name, rounds):
    copy, data, dice = tmp_path / name, (STORED / name).read_bytes(), random.Random(rounds)
    copy.write_bytes(data)
    whole = answers(reckon, copy)
    for number in range(rounds):
        for harm in (flipped, cut):
            copy.write_bytes(harm(data, dice))
            assert check_never_misread(reckon, copy, whole, (number, harm.__name__))


@pytest.mark.parametrize("rounds", [1, pytest.param(15, marks=pytest.mark.long)])
def test_a_damaged_data_directory_is_never_misread(reckon, tmp_path, rounds):
    copy, dice = shutil.copytree(STORED / "data", tmp_path / "data"), random.Random(rounds)
    whole, reported = answers(reckon, copy), 0
    for file in sorted(file for file in copy.rglob("*") if file.is_file() and file.stat().st_size):
        data = file.read_bytes()
        for number in range(rounds):
            for harm in (flipped, cut):
                file.write_bytes(harm(data, dice))
                reported += check_never_misread(reckon, copy, whole, (file.name, number, harm.__name__))
        file.unlink()
        reported += check_never_misread(reckon, copy, whole, (file.name, "removed"))
        file.write_bytes(data)
    assert reported > 10 * rounds


def damage_the_middle(data):
    file = data / "log/000014.sst"
    file.write_bytes((whole := file.read_bytes())[:5000] + bytes([whole[5000] ^ 1]) + whole[5001:])


def test_verify_names_the_first_bad_record_and_export_saves_those_before(reckon, tmp_path):
    data = shutil.copytree(STORED / "data", tmp_path / "data")
    whole = reckon.records(*KEY, "--show-secrets", source=data)
    damage_the_middle(data)
    verdict = reckon.json("verify", data, *KEY, exit_code=1)
    good = verdict["lastGoodRecord"]
    assert 0 < good < len(whole) and f"record {good + 1}:" in verdict["damage"]
    reckon("export", data, *KEY, "--sealed", "--out", tmp_path / "rest", exit_code=1)
    assert reckon.records(*KEY, "--show-secrets", source=tmp_path / "rest") == whole[:good]


@pytest.mark.parametrize("trouble", ["cut short", "lost key", "newer format"])
def test_an_unreadable_log_is_set_aside_unchanged(plane, api, namespace, reckon, tmp_path, trouble):
    def contents(folder):
        return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}

    data, key = shutil.copytree(STORED / "data", reckon.data_dir), shutil.copy(STORED / "key", tmp_path / "key")
    if trouble == "cut short":
        (journal := data / "log/000015.log").write_bytes(journal.read_bytes()[:-2000])
    elif trouble == "lost key":
        key.unlink()
    else:
        (label := data / "reckon.json").write_text(json.dumps(json.loads(label.read_text()) | {"format": 99}))
    before, flags = contents(data), ("--controllers=aks-pool", "--key-file", key)
    refusal = reckon("run", "--kubeconfig", plane.kubeconfig, "--data-dir", data, *flags, exit_code=2).stderr
    assert "--on-unreadable-log=set-aside" in refusal and contents(data) == before

    shop = AksCluster(api, namespace)
    shop.add_pool("web")
    operator = reckon.run(plane.kubeconfig, *flags, "--on-unreadable-log=set-aside")
    api.wait_for(shop.ref(AGENT_POOL, "web"))
    operator.stop()
    (aside,) = data.glob("set-aside-*")
    assert contents(aside) == before and aside.name in operator.output
    assert reckon.json("replay", data, "--key-file", key)["diverged"] == 0
    if trouble != "newer format":
        reckon("export", aside, *KEY, "--out", tmp_path / "rest", exit_code=int(trouble == "cut short"))
        assert reckon.json("verify", tmp_path / "rest")["lastGoodRecord"] > 0


def test_the_operator_goes_on_under_a_rotated_key(pool, plane, reckon, tmp_path):
    pool.start({})
    pool.operator.stop()
    before = reckon.records()
    reckon("rotate-key", reckon.data_dir, "--new-key-file", tmp_path / "new.key")
    assert "wrong key" in reckon("log", reckon.data_dir, exit_code=2).stderr
    shutil.copy(tmp_path / "new.key", reckon.key_file)
    pool.operator = reckon.run(plane.kubeconfig, "--controllers=aks-pool")
    pool.follows()
    pool.finish()
    assert reckon.records()[: len(before)] == before
