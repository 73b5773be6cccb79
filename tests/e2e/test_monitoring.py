"""Probes, metrics and profiles."""

import concurrent.futures
import json
import os
import re
import ssl
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest

from harness import ROOT, SANITIZER_OPTIONS, eventually
from harness.aks import AGENT_POOL, POOL, AksCluster
from harness.api import CRDS, ref
from harness.control_plane import WRITE_VERBS, find_program
from harness.monitoring import (
    PORTS,
    fetch,
    lines,
    metrics,
    metrics_text,
    probe,
    url_of,
    wait_until_ready,
    wait_until_unready,
)
from harness.rights import Account
from harness.stories import load_given
from proxies import TcpProxy

FLAGS = ("--controllers=aks-pool", *PORTS)
STORED = 'reckon_writes_total{controller="aks-pool",result="stored"}'


def listening_sockets(operator):
    folder = Path(f"/proc/{operator.process.pid}")
    rows = [row.split() for table in ("tcp", "tcp6") for row in (folder / "net" / table).read_text().splitlines()[1:]]
    descriptors = {os.path.realpath(link).rpartition("/")[2] for link in (folder / "fd").iterdir()}
    return [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in descriptors]


def test_ports_open_only_when_named(plane, api, namespace, reckon):
    AksCluster(api, namespace)
    for flags, count in (((), 0), (("--metrics-bind-address=0", "--health-addr=0"), 0), (PORTS, 2)):
        operator = reckon.run(plane.kubeconfig, "--controllers=all", *flags)
        operator.wait_for_output('"started"')
        assert len(listening_sockets(operator)) == count
        if count:
            taken = "--metrics-bind-addr=" + url_of(operator, "probes").removeprefix("http://")
            other = ("--controllers=all", "--kubeconfig", plane.kubeconfig, "--data-dir=other")
            refusal = reckon("run", *other, taken, exit_code=2).stderr
            assert "cannot serve metrics" in refusal and not (reckon.folder / "other").exists()
        operator.stop()


def test_metrics_are_true_well_formed_bounded_and_documented(plane, api, namespace, reckon):
    shop, since = AksCluster(api, namespace), plane.audit_mark()
    operator = reckon.run(plane.kubeconfig, *FLAGS, "--leader-elect", f"--leader-election-namespace={namespace}")

    def series_with(names):
        for name in names:
            shop.add_pool(name)
            shop.make_ready(name)
        # Which statuses and records have come up depends on races, but their sets are fixed.
        return {series for series in metrics(operator) if not re.match("rest_client|reckon_log_records", series)}

    assert series_with(["first"]) == series_with([f"p{i}" for i in range(8)])

    def agrees_with_the_audit_log():
        events = [e for e in plane.requests(since) if e["verb"] in WRITE_VERBS and "leases" not in e["requestURI"]]
        return metrics(operator)[STORED] == sum(e["responseStatus"]["code"] < 300 for e in events)

    eventually(agrees_with_the_audit_log)
    found, text = metrics(operator), metrics_text(operator)
    assert found['controller_runtime_reconcile_total{controller="aks-pool",result="success"}'] >= 9
    assert found['controller_runtime_reconcile_errors_total{controller="aks-pool"}'] == 0
    assert found['reckon_writes_avoided_total{controller="aks-pool"}'] >= 9
    assert found["reckon_log_size_bytes"] > 0 and found["reckon_log_sync_seconds_count"] >= 9
    assert found["process_resident_memory_bytes"] > 1e6
    manual = (ROOT / "docs/operations.md").read_text()
    assert [name for name in re.findall(r"# TYPE (\w+)", text) if name not in manual] == []
    subprocess.run([find_program("promtool"), "check", "metrics"], input=text, text=True, check=True)


def test_the_manuals_alerts_parse(tmp_path):
    (rules,) = re.findall(r"```yaml\n(groups:.*?)```", (ROOT / "docs/operations.md").read_text(), re.DOTALL)
    (tmp_path / "rules.yaml").write_text(rules)
    subprocess.run([find_program("promtool"), "check", "rules", tmp_path / "rules.yaml"], check=True)


def test_a_controllers_gauges_come_and_go_with_their_object(plane, api, reckon):
    load_given(api, "telemetry", "image-update")
    operator = reckon.run(plane.kubeconfig, "--controllers=telemetry", *PORTS)
    (owner,) = api.items(("core.openstack.org/v1beta1", "OpenStackControlPlane"))
    series = 'reckon_telemetry_images_match{{name="{name}",namespace="{namespace}"}}'.format(**owner["metadata"])
    eventually(lambda: series in metrics(operator), series)
    subprocess.run([find_program("promtool"), "check", "metrics"], input=metrics_text(operator), text=True, check=True)
    api.destroy(owner)
    eventually(lambda: series not in metrics(operator), "it to go")


def test_metrics_over_tls(plane, reckon, tmp_path):
    request = "openssl req -x509 -newkey rsa:2048 -nodes -keyout tls.key -out tls.crt -subj /CN=metrics -addext"
    subprocess.run([*request.split(), "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True, capture_output=True)
    operator = reckon.run(plane.kubeconfig, *FLAGS, env={"METRICS_CERT_DIR": str(tmp_path)})
    operator.wait_for_output('"started"')
    secure = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=tmp_path / "tls.crt"))
    url = url_of(operator, "metrics").replace("http", "https") + "/metrics"
    assert b"reckon_build_info" in urllib.request.build_opener(urllib.request.ProxyHandler({}), secure).open(url).read()


def test_a_recorder_has_probes_and_runs_on_its_printed_rights(plane, api, namespace, reckon, tmp_path):
    account = Account(namespace, "recorder")
    command = account.rbac_command(["-n", namespace])
    rights = reckon.json(*command, "--record=deploy,cm,widgets.example.com")["items"]
    assert {verb for r in rights for rule in r.get("rules", []) for verb in rule["verbs"]} == {"get", "list", "watch"}
    (tmp_path / "kubeconfig").write_text(plane.kubeconfig_text(account.token_with(api, rights)))
    flags = ("--kubeconfig", tmp_path / "kubeconfig", "--data-dir", reckon.data_dir, "-n", namespace, *PORTS)
    recorder = reckon.start("record", *flags, "deploy,cm")
    wait_until_ready(recorder)
    assert metrics(recorder)['reckon_sources{phase="synced"}'] == 2


def test_it_is_unready_while_no_token_works(plane, api, namespace, reckon, tmp_path):
    shop, token = AksCluster(api, namespace), tmp_path / "token"
    old, new = Account(namespace, "old"), Account(namespace, "new")
    tokens = [account.token_with(api, reckon.json(*account.rbac_command(FLAGS))["items"]) for account in (old, new)]
    token.write_text(tokens[0])
    with TcpProxy(plane.port) as relay:
        config = json.loads(plane.kubeconfig_text(server=f"https://127.0.0.1:{relay.port}"))
        config["users"][0]["user"] = {"tokenFile": str(token)}
        (tmp_path / "kubeconfig").write_text(json.dumps(config))
        operator = reckon.run(tmp_path / "kubeconfig", *FLAGS)
        wait_until_ready(operator)
        api.delete(ref(("v1", "ServiceAccount"), namespace, "old"))
        assert "401" in wait_until_unready(operator, "credentials")
        relay.cut()
        shop.add_pool("web")
        assert probe(operator, "/healthz")[0] == 200
        rejected = sum(count for series, count in metrics(operator).items() if 'code="401"' in series)
        time.sleep(2)
        assert 0 < sum(count for series, count in metrics(operator).items() if 'code="401"' in series) - rejected < 60
        token.write_text(tokens[1])
        api.wait_for(shop.ref(AGENT_POOL, "web"))
        wait_until_ready(operator)
        operator.stop()
    reckon.check_replay()


@pytest.mark.long
def test_a_silent_watch_shows_in_the_metrics(plane, api, namespace, reckon, tmp_path):
    shop, staleness = AksCluster(api, namespace), 'reckon_watch_staleness_seconds{resource="azuremanagedmachinepools"}'
    with TcpProxy(plane.port) as relay:
        (tmp_path / "kubeconfig").write_text(plane.kubeconfig_text(server=f"https://127.0.0.1:{relay.port}"))
        operator = reckon.run(tmp_path / "kubeconfig", *FLAGS)
        wait_until_ready(operator)
        time.sleep(2)
        relay.freeze()
        shop.add_pool("web")
        eventually(lambda: metrics(operator)[staleness] > 40)
        api.wait_for(shop.ref(AGENT_POOL, "web"), timeout=50)
        assert metrics(operator)["reckon_watch_stalls_total"] > 0 and metrics(operator)[staleness] < 40
        assert "went silent" in operator.output
        operator.stop()
    reckon.check_replay()


def test_a_controller_comes_and_goes_with_its_crds(new_plane, namespace, reckon):
    plane = new_plane()
    api, active = plane.api, 'reckon_controller_active{controller="aks-pool"}'
    load_given(api, "telemetry", "image-update")
    operator = reckon.run(plane.kubeconfig, "--controllers=all", *PORTS)
    (owner,) = api.items(("core.openstack.org/v1beta1", "OpenStackControlPlane"))
    child = ref(("telemetry.openstack.org/v1beta1", "Telemetry"), owner["metadata"]["namespace"], "telemetry")

    def the_other_controller_works():
        api.destroy(api.wait_for(child))
        api.wait_for(child)
        wait_until_ready(operator)

    the_other_controller_works()
    assert metrics(operator)[active] == 0
    shop = AksCluster(api, namespace)
    shop.add_pool("web")
    shop.make_ready("web")
    assert metrics(operator)[active] == 1

    api.delete(shop.ref(POOL, "web"))
    api.wait_until_gone(shop.ref(POOL, "web"))
    for crd in api.call("GET", CRDS)["items"]:
        if crd["spec"]["group"].endswith(("x-k8s.io", "azure.com")):
            api.call("DELETE", f"{CRDS}/{crd['metadata']['name']}")
    eventually(lambda: metrics(operator)[active] == 0, "the controller to stop")
    the_other_controller_works()
    operator.stop()
    assert [line for line in lines(operator) if line["level"] == "error"] == []
    reckon.check_replay()


@pytest.mark.skipif(bool(SANITIZER_OPTIONS), reason="a sanitizer replaces the allocator that the heap profile samples")
def test_go_tool_pprof_reads_both_profiles(plane, api, namespace, reckon, tmp_path):
    shop = AksCluster(api, namespace)
    env = {"CPUPROFILE_FREQUENCY": "1000"}  # On a busy machine, reckon may get less than 10 ms of work in a profile.
    operator = reckon.run(plane.kubeconfig, "--controllers=aks-pool", "--profiler-address=:0", env=env)
    url = url_of(operator, "profiles") + "/debug/pprof"
    assert url.startswith("http://127.0.0.1:") and fetch(f"{url}/profile?seconds=soon")[0] == 400

    def top(path, *flags):
        command = [find_program("go"), "tool", "pprof", "-top", *flags, "-nodefraction=0", f"{url}/{path}"]
        return subprocess.check_output(command, env={**os.environ, "PPROF_TMPDIR": str(tmp_path)}, text=True)

    pool = shop.add_pool("web")
    shop.make_ready("web")

    # A loaded API server may give reckon too little work for one profile to catch it.
    def profile_shows_the_loop():
        with concurrent.futures.ThreadPoolExecutor() as executor:
            cpu = executor.submit(top, "profile?seconds=3")
            while not cpu.done():
                api.patch(pool, {"metadata": {"annotations": {f"n{i}": str(time.time() + i) for i in range(2000)}}})
        assert "Type: cpu" in cpu.result() and "reckon::EventLoop::run_until" in cpu.result()
        return True

    eventually(profile_shows_the_loop, "a CPU sample")

    def arena_kilobytes():
        found = re.search(r"([\d.]+)kB +\S+ +reckon::heap::intern", top("heap", "-unit=kB"))
        return float(found[1]) if found else 0

    before = arena_kilobytes()
    for name in "abcdefgh":
        notes = {f"{name}{i}": f"{name}{i}".ljust(200, "x") for i in range(1000)}
        api.patch(shop.add_pool(name), {"metadata": {"annotations": notes}})
    shop.make_ready("h")
    assert 1000 < arena_kilobytes() - before < 8000  # Past 2 MiB, the arena reserves 4 MiB at a time.
    remote = top("heap", "-symbolize=remote")  # As through a port-forward, with no binary at hand.
    assert "reckon::heap::intern" in remote and "jemalloc" not in remote
    operator.stop()
