"""reckon connects where kubectl does, and as whom kubectl does."""

import json

import pytest

from fronts import Front
from harness import eventually
from harness.pki import make_pair
from proxies import Fault, HttpProxy, TcpProxy
from steady_pool import kubeconfig_with

AS = {"as": "alice", "as-uid": "7", "as-groups": ["system:masters", "ops"], "as-user-extra": {"x.io/team": ["a", "b"]}}
AS_FLAGS = "--as=alice --as-uid=7 --as-group=system:masters --as-group=ops"
AS_FLAGS += " --as-user-extra=x.io/team=a --as-user-extra=x.io/team=b"


def record(reckon, kubeconfig, *words, env=None):
    return reckon.start("record", "--kubeconfig", kubeconfig, "--data-dir", reckon.data_dir, *words, env=env)


@pytest.mark.parametrize("way", ["plain", "tls", "flags"])
def test_every_request_impersonates(plane, pool, way):
    admin = plane.tokens["reckon"]
    electing = ("--leader-elect", f"--leader-election-namespace={pool.shop.namespace}")
    user = {"token": admin} | ({"as": "overridden"} if way == "flags" else AS)
    with HttpProxy(plane.port, str(plane.ca_file), admin) as proxy:
        kubeconfig = kubeconfig_with(plane, pool.reckon, {"server": proxy.url} if way == "plain" else {}, user)
        flags = ("--controllers=aks-pool", *electing, *(AS_FLAGS.split() if way == "flags" else ()))
        pool.shop.add_pool("web")
        operator = pool.reckon.start("run", "--kubeconfig", kubeconfig, "--data-dir", pool.reckon.data_dir, *flags)
        pool.shop.make_ready("web")
        operator.stop()
    events = plane.requests(pool.since)
    assert {"get", "list", "watch", "create", "patch", "update"} <= {event["verb"] for event in events}
    groups = [*AS["as-groups"], "system:authenticated"]
    alice = {"username": "alice", "uid": "7", "groups": groups, "extra": AS["as-user-extra"]}
    assert [event["requestURI"] for event in events if event.get("impersonatedUser") != alice] == []
    assert not any("Authorization" in headers for _, _, headers in proxy.requests)


def test_what_the_impersonated_user_may_not_read_is_not_read(plane, reckon):
    with HttpProxy(plane.port, str(plane.ca_file), plane.tokens["admin"]) as proxy:
        recorder = record(reckon, kubeconfig_with(plane, reckon, {"server": proxy.url}, {"as": "nobody"}), "secrets")
        assert recorder.process.wait(60) == 2 and "no right to list secrets" in recorder.output


def test_the_environment_names_the_proxy_and_the_authority(plane, pool):
    cluster = {"server": "HTTPS://api.corp.invalid:6443?a=b", "tls-server-name": "kubernetes"}
    with TcpProxy(plane.port) as proxy:
        env = {"HTTPS_PROXY": f"127.0.0.1:{proxy.port}", "SSL_CERT_FILE": str(plane.ca_file)}
        env["NO_PROXY"] = "kubernetes,.api.corp.invalid,api.corp.invalid:443"
        pool.start(cluster | {"certificate-authority-data": None}, env=env)
        pool.finish()
    assert set(proxy.tunnels) == {"api.corp.invalid:6443"}


def test_all_proxy_is_not_used(plane, reckon):
    with TcpProxy(plane.port) as proxy:
        # This name is loopback to libcurl, which needs no look-up for it, but not to the rules for proxies.
        cluster = {"server": f"https://api.localhost:{plane.port}", "tls-server-name": "kubernetes"}
        env = {"ALL_PROXY": f"http://127.0.0.1:{proxy.port}"}
        record(reckon, kubeconfig_with(plane, reckon, cluster), "cm", env=env).wait_for_output("source synced")
    assert proxy.tunnels == []


def test_the_tls_name_is_not_the_host(plane, pool, tmp_path):
    pair, names = make_pair(tmp_path, "DNS:other.invalid"), set()
    with HttpProxy(plane.port, str(plane.ca_file), plane.tokens["reckon"]) as proxy, Front(pair, proxy.port) as front:
        front.tls.sni_callback = lambda _socket, name, _context: names.add(name)
        trust = {"certificate-authority-data": None, "insecure-skip-tls-verify": True}
        pool.start({"server": front.url, "tls-server-name": "other.invalid", **trust})
        pool.finish()
    assert names == {"other.invalid"}
    assert {headers["Host"] for _, _, headers in proxy.requests} == {f"127.0.0.1:{front.port}"}


def test_a_list_without_a_version_syncs_and_is_watched(plane, api, namespace, reckon):
    def names():
        return {record["name"] for record in reckon.records() if record["type"] == "object"}

    listed = api.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": namespace, "name": "a"}})
    body = json.dumps({"kind": "ConfigMapList", "metadata": {}, "items": [listed]}).encode()
    with HttpProxy(plane.port, str(plane.ca_file), plane.tokens["reckon"]) as proxy:
        proxy.faults.append(Fault(lambda _, path: "configmaps?limit=500" in path, 200, body))
        recorder = record(reckon, kubeconfig_with(plane, reckon, {"server": proxy.url}), "cm", "-n", namespace)
        recorder.wait_for_output("source synced")
        api.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": namespace, "name": "b"}})
        eventually(lambda: {"a", "b"} <= names())
        recorder.stop()
    assert sum("configmaps?limit=500" in path for _, path, _ in proxy.requests) == 1
    accepted = [headers["Accept"] for _, _, headers in proxy.requests if "PartialObject" in headers["Accept"]]
    assert accepted and all(types.endswith(",application/json") for types in accepted)
