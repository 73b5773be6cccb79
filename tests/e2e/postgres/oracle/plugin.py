"""The operator's side of the real Barman Cloud plugin, behind the Service by which operators find it."""

import contextlib
import socket
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import eventually
from harness.cloudnative_pg import OPERATOR_NAMESPACE, module_source
from harness.pki import encoded, make_pair
from postgres.oracle.site import Site

MODULE = "github.com/cloudnative-pg/plugin-barman-cloud@v0.15.0"
NAME = "barman-cloud.cloudnative-pg.io"
SERVICE, ADDRESS, PORT = "barman-cloud", "127.96.0.90", 9090


@contextlib.contextmanager
def running_plugin(site: Site, program: Path) -> Iterator[None]:
    api, folder = site.plane.api, site.folder / "plugin"
    folder.mkdir()
    api.install_crds(module_source(MODULE) / "config/crd/bases")
    pairs = {side: make_pair(folder, f"DNS:{SERVICE}") for side in ("server", "client")}
    for side, pair in pairs.items():
        secret = {"apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/tls", "data": encoded(pair.files("tls"))}
        api.create(secret | {"metadata": {"namespace": OPERATOR_NAMESPACE, "name": side}})
    annotations = {"pluginServerSecret": "server", "pluginClientSecret": "client", "pluginPort": str(PORT)}
    metadata = {
        "namespace": OPERATOR_NAMESPACE,
        "name": SERVICE,
        "labels": {"cnpg.io/pluginName": NAME},
        "annotations": {f"cnpg.io/{key}": value for key, value in annotations.items()},
    }
    spec = {"clusterIP": ADDRESS, "ports": [{"port": PORT}]}
    api.create({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec})
    site.hosts = {f"{SERVICE}.{OPERATOR_NAMESPACE}.svc": ADDRESS}

    (folder / "kubeconfig").write_text(site.plane.kubeconfig_text(site.plane.tokens["spare"]))
    environment = {"KUBECONFIG": str(folder / "kubeconfig"), "SIDECAR_IMAGE": "registry.example/sidecar:0.15.0"}
    flags = [f"--server-cert={pairs['server'].certificate}", f"--server-key={pairs['server'].key}"]
    flags += [f"--client-cert={pairs['client'].certificate}", f"--server-address={ADDRESS}:{PORT}"]
    log = folder / "output.log"

    def listens() -> bool:
        if plugin.poll() is not None:
            raise RuntimeError(f"the plugin ended: {log.read_text()[-2000:]}")
        with socket.socket() as probe:
            return probe.connect_ex((ADDRESS, PORT)) == 0

    with log.open("w") as output:
        plugin = subprocess.Popen([program, "operator", *flags], env=environment, stdout=output, stderr=output)
    try:
        eventually(listens, "the plugin")
        yield
    finally:
        plugin.kill()
        plugin.wait()
