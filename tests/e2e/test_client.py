"""The Kubernetes client against a real API server: credentials, bad starts and faults."""

import base64
import itertools
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from client_rig import VERSIONS, Rig, Run, path_of
from harness import eventually
from harness.api import CRDS
from harness.control_plane import free_port
from proxies import Fault, HttpProxy, TcpProxy

OPERATOR = {"token": "operator"}
NUMBERS = itertools.count()
GAP = "events may have been missed"


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("rig")) as rig:
        rig.grant_rights()
        for kind in VERSIONS:
            rig.install(kind)
        yield rig


@pytest.fixture
def run(rig, tmp_path):
    run = Run(rig, tmp_path, f"n{next(NUMBERS)}")
    yield run
    if run.process:
        run.process.kill()
        run.process.wait()
        print(run.said()[-4000:])


@pytest.fixture
def proxy(rig):
    with HttpProxy(rig.port, rig.authority, "operator") as proxy:
        yield proxy


@pytest.fixture
def relay(rig):
    with TcpProxy(rig.port) as relay:
        yield relay


def encoded(path):
    return base64.b64encode(Path(path).read_bytes()).decode()


def plugin(folder, status):
    """It prints what credential.json holds at the time, and notes each run."""
    version = "client.authentication.k8s.io/v1"
    (folder / "credential.json").write_text(
        json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": status})
    )
    (folder / "plugin").write_text('#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" >>"$1/runs"\ncat "$1/$FILE"\n')
    (folder / "plugin").chmod(0o700)
    settings = {
        "args": [str(folder)],
        "env": [{"name": "FILE", "value": "credential.json"}],
        "provideClusterInfo": True,
    }
    return {"exec": {"apiVersion": version, "command": "./plugin", "interactiveMode": "Never"} | settings}


def is_pool_watch(method, path):
    return "azuremanagedmachinepools?watch=1" in path


def is_child_write(method, path):
    return method != "GET" and "managedclustersagentpools" in path


@pytest.mark.parametrize("form", ["token", "files", "inline", "exec-token", "exec-certificate", "insecure"])
def test_credentials(rig, run, form):
    certificate, key = rig.folder / "client.crt", rig.folder / "client.key"
    user, cluster = {"token": "operator\n"}, {}
    if form == "files":
        user = {"client-certificate": os.path.relpath(certificate, run.folder), "client-key": str(key)}
    elif form == "inline":
        user = {"client-certificate-data": encoded(certificate), "client-key-data": encoded(key)}
        cluster = {"certificate-authority": None, "certificate-authority-data": encoded(rig.authority)}
    elif form == "exec-token":
        user = plugin(run.folder, OPERATOR)
    elif form == "exec-certificate":
        user = plugin(run.folder, {"clientCertificateData": certificate.read_text(), "clientKeyData": key.read_text()})
    elif form == "insecure":
        cluster = {"certificate-authority": None, "insecure-skip-tls-verify": True}
    run.start(user, cluster)
    run.follows()
    run.stop()
    if "exec" in user:
        (only_run,) = (run.folder / "runs").read_text().splitlines()
        assert json.loads(only_run)["spec"]["cluster"]["server"].endswith(str(rig.port))


def test_a_server_name_through_a_proxy_on_three_connections(rig, run, relay):
    run.environment["NO_PROXY"] = "*"
    run.start(OPERATOR, {"proxy-url": f"http://127.0.0.1:{relay.port}", "tls-server-name": "kubernetes.default"})
    run.follows()
    assert relay.tunnels == [f"127.0.0.1:{rig.port}"] * 3


def test_the_first_kubeconfig_with_a_name_wins(rig, run):
    first = run.folder / "first"
    first.write_text("users: [{name: test, user: {token: operator}}]\ncurrent-context: elsewhere")
    run.environment["KUBECONFIG"] = f"{run.folder}/missing:{first}:{run.folder}/kubeconfig"
    run.start({"token": "wrong"}, {}, "--context", "test")
    run.follows()


def test_in_cluster(rig, run):
    unshare = ("unshare", "--user", "--map-root-user", "--mount")
    if subprocess.run([*unshare, "true"], check=False).returncode != 0:
        pytest.xfail("this kernel gives no mount namespace in which to place a service account")
    account = "/var/run/secrets/kubernetes.io/serviceaccount"
    script = f"mount -t tmpfs none /var/run && mkdir -p {account} && echo operator >{account}/token"
    script += f' && cp "$0" {account}/ca.crt'
    run.environment |= {
        "KUBECONFIG": "",
        "KUBERNETES_SERVICE_HOST": "127.0.0.1",
        "KUBERNETES_SERVICE_PORT": str(rig.port),
    }
    run.start({}, under=(*unshare, "sh", "-c", script + ' && exec "$@"', rig.authority))
    run.follows()


@pytest.mark.parametrize("form", ["file", "exec"])
def test_a_rejected_token_is_renewed(rig, run, relay, form):
    accounts = f"/api/v1/namespaces/{run.namespace}/serviceaccounts"
    rig.must("POST", accounts, {"metadata": {"name": "old"}})
    old = rig.must("POST", f"{accounts}/old/token", {"spec": {}})["status"]["token"]
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "operator"}
    subjects = [{"kind": "ServiceAccount", "name": "old", "namespace": run.namespace}]
    binding = {"metadata": {"name": run.namespace}, "roleRef": role, "subjects": subjects}
    rig.must("POST", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", binding)

    def issue(token):
        (run.folder / "token").write_text(token + "\n")
        return {"tokenFile": "token", "token": "wrong"} if form == "file" else plugin(run.folder, {"token": token})

    run.start(issue(old), {"server": f"https://127.0.0.1:{relay.port}"})
    run.follows()
    rig.must("DELETE", f"{accounts}/old")
    eventually(lambda: run.edit() or "401" in run.said())  # The server remembers a good token for 10 s.
    issue("operator")
    relay.cut()
    run.follows(30)
    run.stop()
    assert old not in run.said()


@pytest.mark.parametrize(
    ("user", "cluster", "complaint"),
    [
        (OPERATOR, {"server": f"https://127.0.0.1:{free_port()}"}, "Connection refused"),
        (OPERATOR, {"server": "ftp://127.0.0.1"}, "server must be a URL"),
        (OPERATOR, {"tls-server-name": "wrong.invalid"}, "its certificate is"),
        (OPERATOR, {"certificate-authority": None}, "its certificate is"),
        (OPERATOR, {"certificate-authority": "missing.crt"}, "missing.crt"),
        (OPERATOR, {"certificate-authority-data": "eA=="}, "both certificate-authority and"),
        (OPERATOR, {"insecure-skip-tls-verify": True}, "keep one"),
        ({"token": "wrong"}, {}, "rejects the credentials"),
        ({}, {}, "no right to get /api"),
        ({"auth-provider": {"name": "gcp"}}, {}, "auth-provider is not supported"),
        ({"exec": {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "false"}}, {}, "status 1"),
        ({"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "x"}}, {}, "interactiveMode"),
        ({"token": "nobody"}, {}, "no right to list azuremanagedmachinepools"),
        (OPERATOR | {"as": "nobody"}, {}, "no right to list azuremanagedmachinepools"),
    ],
)
def test_a_bad_start_says_why_and_creates_nothing(run, user, cluster, complaint):
    run.controllers = "aks-pool"
    run.start(user, cluster)
    assert complaint in run.refusal()
    assert sorted(path.name for path in run.folder.iterdir()) == ["kubeconfig", "stderr"]


def test_missing_rights_are_named_once_and_awaited(rig, run):
    run.start({"token": "nobody"})
    eventually(lambda: "no right to list azuremanagedmachinepools" in run.said())
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "operator"}
    binding = {"metadata": {"name": "all"}, "roleRef": role, "subjects": [{"kind": "User", "name": "nobody"}]}
    rig.must("POST", f"/apis/rbac.authorization.k8s.io/v1/namespaces/{run.namespace}/rolebindings", binding)
    run.follows()
    assert run.said().count("no right to list azuremanagedmachinepools") == 1


def test_a_log_from_another_cluster_is_refused(run, proxy):
    proxy.faults += 100 * [Fault(lambda _, path: "kube-system" in path, 200, b'{"metadata":{"uid":"other"}}')]
    run.start(OPERATOR, {"server": proxy.url})
    run.follows()
    run.stop()
    assert not any("Authorization" in headers for _, _, headers in proxy.requests)
    run.start(OPERATOR)
    assert "from another cluster" in run.refusal()


def test_shadow_mode_says_what_it_would_write_and_only_reads(run, proxy):
    run.start({}, {"server": proxy.url}, "--shadow")
    eventually(lambda: '"verb":"create"' in run.said())
    run.stop()
    assert "would write" in run.said()
    assert {method for method, _, _ in proxy.requests} == {"GET"}


def test_pages_and_hard_objects(rig, run, proxy):
    for number in range(500):
        rig.create("Cluster", run.namespace, f"a{number}", {"padding": '"}\\' * 100})
    sys.setrecursionlimit(10_000)
    hard = {"deep": json.loads("[" * 1100 + "]" * 1100), "huge": 10**20, "long": "<" * 200_000}
    rig.create("Cluster", run.namespace, "listed", hard)
    proxy.faults.append(Fault(lambda _, path: "continue=" in path, 410))
    run.start({}, {"server": proxy.url})
    run.follows()
    rig.create("AzureManagedMachinePool", run.namespace, "watched", hard)
    run.follows()
    run.stop()
    assert sum("continue=" in path for _, path, _ in proxy.requests) == 2
    assert GAP not in run.said()


@pytest.mark.parametrize(
    ("status", "body", "gaps"),
    [
        (410, b"", 1),
        (200, b'{"type":"ERROR","object":{"code":410}}\n', 1),
        (200, b"garbage\n", 1),
        (200, b'{"type":"MODIF', 0),
        (503, b"", 0),
    ],
)
def test_a_watch_mends(run, proxy, status, body, gaps):
    run.start({}, {"server": proxy.url})
    run.follows()
    proxy.faults.append(Fault(is_pool_watch, status, body))
    eventually(lambda: proxy.cut() or not proxy.faults)
    run.follows()
    run.stop()
    assert run.said().count(GAP) == gaps
    assert "source failed" not in run.said()


@pytest.mark.parametrize(
    ("fault", "methods"),
    [
        (Fault(is_child_write, 409), ["POST", "GET", "POST"]),
        (Fault(is_child_write, 429, b"slow down", {"Retry-After": "1"}), ["POST", "POST"]),
        (Fault(is_child_write), ["POST", "GET", "POST"]),
        (Fault(is_child_write, forward=True), ["POST", "GET"]),
        (Fault(is_child_write, 504, forward=True), ["POST", "GET"]),
    ],
)
def test_a_failed_write_is_read_and_decided_again(run, proxy, fault, methods):
    proxy.faults.append(fault)
    run.start({}, {"server": proxy.url})
    eventually(lambda: "spec" in run.agent_pool())
    run.follows()
    run.stop()
    sent = [method for method, path, _ in proxy.requests if "agentpools" in path and "?" not in path]
    assert [method for method in sent if method != "PATCH"][: len(methods) + 1] == methods


def test_many_secrets_share_a_watch_and_reach_another_cluster(rig, run, relay):
    names = [f"p{number}" for number in range(30)]
    for name in names:
        rig.add_pool(run.namespace, name)
    run.start(OPERATOR)

    def reasons():
        pools = rig.must("GET", path_of("AzureManagedMachinePool", run.namespace))["items"]
        conditions = [condition for pool in pools for condition in pool.get("status", {}).get("conditions", [])]
        return [condition.get("reason") for condition in conditions if condition["type"] == "NodesListed"]

    def act_as_azure():
        for pool in rig.must("GET", path_of("ManagedClustersAgentPool", run.namespace))["items"]:
            ready = {"type": "Ready", "status": "True", "observedGeneration": pool["metadata"]["generation"]}
            path = path_of("ManagedClustersAgentPool", run.namespace, pool["metadata"]["name"] + "/status")
            rig.must("PATCH", path, {"status": {"conditions": [ready]}})

    eventually(lambda: act_as_azure() or reasons() == ["WaitingForKubeconfig"] * 31)
    inline = {"certificate-authority": None, "certificate-authority-data": encoded(rig.authority)}
    text = json.dumps(rig.kubeconfig_for(OPERATOR, inline | {"server": f"https://127.0.0.1:{relay.port}"}))
    secrets = f"/api/v1/namespaces/{run.namespace}/secrets"
    for name in [*names, "web"]:
        rig.must("POST", secrets, {"metadata": {"name": f"{name}-kubeconfig"}, "stringData": {"value": text}})
    eventually(lambda: reasons() == [None] * 31)
    assert len(relay.clients) == 31
    rig.must("DELETE", secrets)
    eventually(lambda: reasons() == ["WaitingForKubeconfig"] * 31)
    run.stop()


@pytest.mark.long
def test_a_dead_connection_is_replaced(run, relay):
    run.start(OPERATOR, {"server": f"https://127.0.0.1:{relay.port}"})
    run.follows()
    run.follows()
    time.sleep(1)  # So that no write is caught, whose own deadline would come first.
    relay.freeze()
    run.follows(90)
    eventually(lambda: "went silent" in run.said())
    run.stop()


def test_it_outlasts_the_server(rig, run):
    run.start(OPERATOR)
    run.follows()
    rig.stop_api_server()
    eventually(lambda: "cannot reach the API server" in run.said())
    rig.start_api_server()
    eventually(lambda: rig.find(path_of("AzureManagedMachinePool", run.namespace)))
    run.follows()
    run.stop()


def test_a_kind_may_go_and_come(rig, run):
    run.start(OPERATOR)
    run.follows()
    crd = f"{CRDS}/managedclustersagentpools.containerservice.azure.com"
    rig.must("DELETE", crd)
    eventually(lambda: 'not installed","source":"ManagedClustersAgentPool' in run.said() and not rig.find(crd))
    rig.install("ManagedClustersAgentPool")
    run.follows()
    run.stop()
