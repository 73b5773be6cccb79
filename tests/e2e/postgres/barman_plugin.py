"""The real Barman Cloud plugin, installed as its manifest says. A plain process stands in for its Deployment."""

import contextlib
import socket
import subprocess
from collections.abc import Iterator

from harness import eventually
from harness.api import read_manifests
from harness.cloudnative_pg import OPERATOR_NAMESPACE, installed_program, module_source
from postgres.archive import Archive
from postgres.certificates import issue
from postgres.database import NAMESPACE, secret
from postgres.network import DIES_WITH_US, ip
from postgres.object_store import ObjectStore
from postgres.site import Site

MODULE = "github.com/cloudnative-pg/plugin-barman-cloud@v0.15.0"
NAME = "barman-cloud.cloudnative-pg.io"
SERVICE, ADDRESS, PORT = "barman-cloud", "10.99.1.10", 9090
HOSTS = {f"{SERVICE}.{OPERATOR_NAMESPACE}.svc": ADDRESS}
SIDECAR_IMAGE = "registry.example/plugin-barman-cloud-sidecar:0.15.0"
INSTALLED = ("ServiceAccount", "ClusterRole", "ClusterRoleBinding", "Service")


def _install(site: Site) -> str:
    """Returns the token of its account."""
    source = module_source(MODULE)
    site.api.install_crds(source / "config/crd/bases")
    objects = [obj for obj in read_manifests(source / "manifest.yaml") if obj["kind"] in INSTALLED]
    for obj in objects:
        if obj["kind"] == "Service":
            obj["spec"]["clusterIP"] = ADDRESS
        site.api.create(obj)
    account = next(obj for obj in objects if obj["kind"] == "ServiceAccount")
    token = site.api.call("POST", site.api.path(account) + "/token", {"spec": {"expirationSeconds": 86_400}})
    return str(token["status"]["token"])


@contextlib.contextmanager
def running_barman_plugin(site: Site, store: ObjectStore) -> Iterator[Archive]:
    program = site.image.entrypoints[SIDECAR_IMAGE] = installed_program("RECKON_BARMAN_PLUGIN")
    folder, log = site.folder / "plugin", site.folder / "plugin.log"
    folder.mkdir()
    server, client = issue(folder, SERVICE, "serverAuth"), issue(folder, f"{SERVICE}-client", "clientAuth")
    for role, pair in {"server": server, "client": client}.items():
        site.api.create(secret(f"{SERVICE}-{role}-tls", pair.files("tls"), "kubernetes.io/tls", OPERATOR_NAMESPACE))
    (folder / "kubeconfig").write_text(site.plane.kubeconfig_text(_install(site)))
    metadata, spec = {"namespace": NAMESPACE, "name": "store"}, {"configuration": store.configuration}
    site.api.create({"apiVersion": "barmancloud.cnpg.io/v1", "kind": "ObjectStore", "metadata": metadata, "spec": spec})

    ip(f"address replace {ADDRESS}/16 dev pods")
    command = [*DIES_WITH_US, str(program), "operator", f"--server-address={ADDRESS}:{PORT}"]
    command += [f"--server-cert={server.certificate}", f"--server-key={server.key}"]
    command += [f"--client-cert={client.certificate}", "--health-probe-bind-address=0"]
    environment = {"PATH": "/usr/bin", "KUBECONFIG": str(folder / "kubeconfig"), "SIDECAR_IMAGE": SIDECAR_IMAGE}

    def listens() -> bool:
        if process.poll() is not None:
            raise RuntimeError(f"the plugin ended: {log.read_text()[-2000:]}")
        with socket.socket() as probe:
            return probe.connect_ex((ADDRESS, PORT)) == 0

    with log.open("wb") as output, subprocess.Popen(command, env=environment, stdout=output, stderr=output) as process:
        try:
            eventually(listens, "the plugin", pause=0.2)
            plugin = {"name": NAME, "parameters": {"barmanObjectName": "store"}}
            backup = {"method": "plugin", "pluginConfiguration": {"name": NAME}}
            yield Archive(store, {"plugins": [plugin | {"isWALArchiver": True}]}, backup, plugin)
        finally:
            process.kill()
