"""A data directory that is full, hung, failing or lost."""

import collections
import contextlib
import errno
import os
import secrets
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from harness import PATIENCE, eventually
from harness.aks import AGENT_POOL, MACHINE_POOL, POOL, AksCluster
from harness.api import ref
from harness.control_plane import find_program
from harness.monitoring import PORTS, lines, metrics, probe, wait_until_ready, wait_until_unready

FULL, RESUMING = "the disk is full: writing nothing", "there is room on the disk again"


class Volume:
    """A tmpfs in a mount namespace of its own, reached through the process that holds it."""

    def __init__(self, folder, megabytes):
        folder.mkdir()
        script = f'mount -t tmpfs -o size={megabytes}M tmpfs "$0" && echo mounted && exec cat'
        command = [find_program("unshare"), "--map-root-user", "--mount", "sh", "-c", script, folder]
        self.holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.holder.stdout.readline() == b"mounted\n"
        self.path = Path(f"/proc/{self.holder.pid}/root{folder}")
        self.data_dir = self.path / "data"

    def fill(self):
        with (self.path / "ballast").open("ab", buffering=0) as ballast, pytest.raises(OSError) as error:
            while True:
                ballast.write(bytes(1 << 20))
        assert error.value.errno == errno.ENOSPC

    def free(self):
        (self.path / "ballast").unlink()

    def close(self):
        self.holder.communicate()


def churn(api, pool, size):
    api.patch(pool, {"metadata": {"annotations": {"noise": secrets.token_urlsafe(size)}}})


def test_a_full_disk_stops_writes_until_there_is_room(plane, api, namespace, reckon, tmp_path):
    shop, lease = AksCluster(api, namespace), ref(("coordination.k8s.io/v1", "Lease"), namespace, "reckon")
    flags = ("--controllers=aks-pool", "--leader-elect", f"--leader-election-namespace={namespace}", *PORTS)

    def stays_out_and_resumes(operator, name):
        operator.wait_for_output(FULL)
        assert "full" in wait_until_unready(operator, "log")
        eventually(lambda: not api.get(lease, "/spec/holderIdentity"), "the Lease to be free")
        since = plane.audit_mark()
        shop.add_pool(name)
        time.sleep(2)
        assert plane.writes(since) == [] and not api.get(lease, "/spec/holderIdentity")
        assert probe(operator, "/healthz")[0] == 200 and metrics(operator)['reckon_ready{check="log"}'] == 0
        volume.free()
        api.wait_for(shop.ref(AGENT_POOL, name))
        wait_until_ready(operator)
        assert [len(lines(operator, text)) for text in (FULL, RESUMING)] == [1, 1]
        operator.stop()

    with contextlib.closing(Volume(tmp_path / "volume", 32)) as volume:
        volume.fill()
        stays_out_and_resumes(reckon.run(plane.kubeconfig, *flags, data_dir=volume.data_dir), "first")

        operator = reckon.run(plane.kubeconfig, *flags, data_dir=volume.data_dir)
        operator.wait_for_output("became the leader")
        pool = shop.add_pool("web")
        shop.make_ready("web")
        volume.fill()
        churn(api, pool, 50_000)
        stays_out_and_resumes(operator, "running")

        volume.fill()
        stays_out_and_resumes(reckon.run(plane.kubeconfig, *flags, data_dir=volume.data_dir), "restart")
        reckon.check_replay(volume.data_dir)


def test_a_recorder_outlasts_a_full_disk(plane, api, namespace, reckon, tmp_path):
    pool = AksCluster(api, namespace).add_pool("web")
    with contextlib.closing(Volume(tmp_path / "volume", 32)) as volume:
        flags = ("--kubeconfig", plane.kubeconfig, "--data-dir", volume.data_dir, "-n", namespace)
        recorder = reckon.start("record", "azuremanagedmachinepools", *flags)
        recorder.wait_for_output("source synced")
        volume.fill()
        churn(api, pool, 50_000)
        recorder.wait_for_output(FULL)
        api.patch(pool, {"spec": {"sku": "set-meanwhile"}})
        volume.free()
        recorder.wait_for_output("source synced", 2)
        recorder.stop()
        reckon("verify", volume.data_dir)
        recorded = reckon.json("get", volume.data_dir, "azuremanagedmachinepool/web", "-n", namespace)
        assert recorded["spec"]["sku"] == "set-meanwhile"


def test_a_set_aside_log_that_fills_the_disk_gives_way_unless_all_is_kept(plane, reckon, tmp_path):
    with contextlib.closing(Volume(tmp_path / "volume", 32)) as volume:
        aside = volume.data_dir / time.strftime("set-aside-%Y-%m-%dT%H%M%S.000000Z", time.gmtime())
        aside.mkdir(parents=True)
        volume.fill()
        (volume.path / "ballast").rename(aside / "table")
        for retain, outcome, kept in [("forever", FULL, True), ("7d", '"started"', False)]:
            flags = ("--controllers=aks-pool", f"--retain={retain}")
            operator = reckon.run(plane.kubeconfig, *flags, data_dir=volume.data_dir)
            operator.wait_for_output(outcome)
            operator.stop()
            assert aside.exists() == kept


@pytest.mark.long
def test_retention_keeps_a_small_volume_from_filling(new_plane, namespace, reckon, tmp_path):
    plane = new_plane()
    shop = AksCluster(plane.api, namespace)
    pool, flags = shop.add_pool("web"), ("--controllers=aks-pool", "--retain=100MB", *PORTS)
    with contextlib.closing(Volume(tmp_path / "volume", 200)) as volume:
        operator = reckon.run(plane.kubeconfig, *flags, data_dir=volume.data_dir)
        wait_until_ready(operator)
        peak = 0
        for _ in range(1300):
            churn(plane.api, pool, 180_000)
            peak = max(peak, shutil.disk_usage(volume.path).used)
        print(f"peak use {peak / 1e6:.0f} MB")
        assert 90e6 < peak < 115e6 and FULL not in operator.output
        operator.stop()
        volume.fill()
        operator = reckon.run(plane.kubeconfig, *flags, data_dir=volume.data_dir)
        operator.wait_for_output(FULL)
        shop.add_pool("later")
        volume.free()
        plane.api.wait_for(shop.ref(AGENT_POOL, "later"))
        operator.stop()
        reckon.check_replay(volume.data_dir)


@pytest.mark.long
def test_a_disk_that_is_filling_costs_the_oldest_history_and_no_pause(new_plane, namespace, reckon, tmp_path):
    plane = new_plane()
    shop = AksCluster(plane.api, namespace)
    pool = shop.add_pool("web")
    with contextlib.closing(Volume(tmp_path / "volume", 64)) as volume:
        operator = reckon.run(plane.kubeconfig, "--controllers=aks-pool", data_dir=volume.data_dir)
        shop.make_ready("web")
        for _ in range(500):
            churn(plane.api, pool, 180_000)
        shop.add_pool("later")
        shop.make_ready("later")
        operator.stop()
        assert FULL not in operator.output and reckon.json("verify", volume.data_dir)["firstRecord"] > 1
        reckon.check_replay(volume.data_dir)


@pytest.fixture
def faulty_sync(tmp_path):
    """The environment in which syncs hang while the file `hangs` exists, and fail while `fails` does."""
    source, library = Path(__file__).with_name("faulty_sync.c"), tmp_path / "faulty_sync.so"
    subprocess.run([find_program("cc"), "-shared", "-fPIC", "-o", library, source], check=True)
    switches = {"SYNC_HANGS": str(tmp_path / "hangs"), "SYNC_FAILS": str(tmp_path / "fails")}
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return {"LD_PRELOAD": str(library), "ASAN_OPTIONS": sanitizer, **switches}


def test_no_write_leaves_while_a_sync_hangs_or_after_one_fails(pool, plane, reckon, faulty_sync, tmp_path):
    pool.start({}, env=faulty_sync)
    (tmp_path / "hangs").touch()
    pool.edit()
    time.sleep(1)
    pool.plane.api.wait_for(pool.shop.ref(AGENT_POOL, "web"), {"/spec/vmSize": "Standard_D2s_v3"}, timeout=0)
    (tmp_path / "hangs").unlink()
    pool.await_edit()

    (tmp_path / "fails").touch()
    pool.edit()
    assert pool.operator.process.wait(PATIENCE) == 2 and "Input/output error" in pool.operator.output
    pool.plane.api.wait_for(pool.shop.ref(AGENT_POOL, "web"), {"/spec/vmSize": "size1"}, timeout=0)
    pool.operator = reckon.run(plane.kubeconfig, "--controllers=aks-pool")
    pool.await_edit()
    pool.finish()


@pytest.mark.long
def test_a_leader_whose_disk_hangs_makes_way_and_recovers(pool, plane, namespace, reckon, faulty_sync, tmp_path):
    flags = ("--leader-elect", f"--leader-election-namespace={namespace}", *PORTS)
    pool.start({}, *flags, env=faulty_sync)
    standby = reckon.run(plane.kubeconfig, "--controllers=aks-pool", *flags, data_dir=tmp_path / "standby")
    standby.wait_for_output("standing by")
    (tmp_path / "hangs").touch()
    time.sleep(1)
    since = plane.audit_mark()
    pool.edit()
    assert "sync" in wait_until_unready(pool.operator, "log") and probe(pool.operator, "/healthz")[0] == 503
    pool.await_edit()
    (tmp_path / "hangs").unlink()
    wait_until_ready(pool.operator)
    assert {event["user"]["username"] for event in plane.write_events(since)} == {standby.user}
    standby.stop()
    pool.follows()
    pool.operator.stop()
    reckon.check_replay()


@pytest.mark.parametrize("loss", ["removed", "emptied", "with its key"])
def test_a_lost_data_directory_costs_only_history(plane, api, namespace, reckon, loss):
    shop = AksCluster(api, namespace)
    operator = reckon.run(plane.kubeconfig, "--controllers=aks-pool", *PORTS)

    def settle(decisions):
        wait_until_ready(operator)
        eventually(lambda: metrics(operator)['reckon_writes_avoided_total{controller="aks-pool"}'] >= decisions)
        time.sleep(1)
        operator.stop()

    def versions():
        kinds = (POOL, MACHINE_POOL, AGENT_POOL)
        return {o["metadata"]["uid"]: o["metadata"]["resourceVersion"] for k in kinds for o in api.items(k, namespace)}

    for name in ("web", "batch"):
        shop.add_pool(name)
        shop.make_ready(name)
    settle(2)
    before, since = versions(), plane.audit_mark()
    shutil.rmtree(reckon.data_dir)
    if loss == "emptied":
        reckon.data_dir.mkdir()
    if loss == "with its key":
        reckon.key_file.unlink()
    operator = reckon.run(plane.kubeconfig, "--controllers=aks-pool", *PORTS)
    settle(2)

    assert versions() == before
    writes = collections.Counter(write.removesuffix("/status") for write in plane.writes(since))
    assert all(write.startswith("patch ") and count == 1 for write, count in writes.items()), writes
    reckon.check_replay()
