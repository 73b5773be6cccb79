"""A control plane with stand-ins in a private network, on which either operator can run as it is shipped."""

import base64
import contextlib
import json
import ssl
import subprocess
import urllib.request
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from harness import PATIENCE, Json, eventually
from harness.cloudnative_pg import ENVIRONMENT, CloudNativePg, install_release, module_source, released
from harness.control_plane import ControlPlane, free_port
from harness.pki import make_pair
from harness.reckon import Reckon
from postgres.network import private_network
from postgres.oracle.stand_ins import StandIns

UPSTREAM, RECKON = "upstream", "reckon"
SNAPSHOTTER = "github.com/kubernetes-csi/external-snapshotter/client/v8@v8.6.0"
# Without bodies, which would cost the API server more than the requests do.
AUDIT_RULES = [{"level": "None", "users": ["admin", "spare", "system:apiserver"]}, {"level": "Metadata"}]


@dataclass
class Running:
    process: subprocess.Popen[bytes]
    user: str  # In the audit log.


@dataclass
class Site:
    plane: ControlPlane
    stand_ins: StandIns
    folder: Path
    reckon: Reckon
    manager: Path | None = None
    hosts: Mapping[str, str] = field(default_factory=dict)
    starts: int = 0

    def operator(self, name: str) -> contextlib.AbstractContextManager[Running]:
        """Runs UPSTREAM or RECKON with leader election and its webhooks. reckon keeps its log from run to run."""
        self.starts += 1
        folder = self.folder / f"{self.starts}-{name}"
        folder.mkdir()
        return self._upstream(folder) if name == UPSTREAM else self._reckon(folder)

    @contextlib.contextmanager
    def _upstream(self, folder: Path) -> Iterator[Running]:
        with CloudNativePg(self.plane, folder, self.manager, hosts=self.hosts) as operator:
            with self._webhooks(operator.webhook_port, operator.ca_file):
                yield Running(operator.process, operator.user)
            operator.check_running()

    @contextlib.contextmanager
    def _reckon(self, folder: Path) -> Iterator[Running]:
        pair, port = make_pair(folder, "IP:127.0.0.1"), free_port()
        pair.key.rename(folder / "tls.key")
        ca_file = pair.certificate.rename(folder / "tls.crt")
        flags = ["--controllers=postgres", "--leader-elect", f"--webhook-port={port}"]
        flags += [f"--metrics-bind-address=127.0.0.1:{free_port()}"]
        operator = self.reckon.run(self.plane.kubeconfig, *flags, env=ENVIRONMENT | {"WEBHOOK_CERT_DIR": str(folder)})

        def is_ready() -> bool:
            operator.check_running()
            trusted = ssl.create_default_context(cafile=ca_file)
            opener = urllib.request.build_opener(
                urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=trusted)
            )
            with contextlib.suppress(OSError), opener.open(f"https://127.0.0.1:{port}/readyz", timeout=PATIENCE):
                return True
            return False

        try:
            eventually(is_ready, "reckon's webhooks", pause=0.1)
            with self._webhooks(port, ca_file):
                yield Running(operator.process, operator.user)
            operator.stop()
        finally:
            operator.kill()

    @contextlib.contextmanager
    def _webhooks(self, port: int, ca_file: Path) -> Iterator[None]:
        """Upstream's configurations, but for Databases, which only their instance manager acts on."""
        api, bundle = self.plane.api, base64.b64encode(ca_file.read_bytes()).decode()
        configurations = released("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
        for configuration in configurations:
            configuration["webhooks"] = [hook for hook in configuration["webhooks"] if "database" not in hook["name"]]
            for hook in configuration["webhooks"]:
                url = f"https://127.0.0.1:{port}{hook['clientConfig']['service']['path']}"
                hook |= {"clientConfig": {"url": url, "caBundle": bundle}, "timeoutSeconds": 30}
            api.create(configuration)
        # The API server calls the mutating webhook first, and learns of it first.
        invalid: Json = {"metadata": {"name": "probe"}, "spec": {"instances": 1, "storage": {"size": "large"}}}
        invalid |= {"apiVersion": "postgresql.cnpg.io/v1", "kind": "Cluster"}
        path = "/apis/postgresql.cnpg.io/v1/namespaces/default/clusters?dryRun=All"
        eventually(lambda: api.call("POST", path, invalid, allow=[422]) is None, "the webhooks to be called")
        yield
        for configuration in configurations:
            api.delete(configuration)


@contextlib.contextmanager
def open_site(folder: Path, manager: Path | None = None, renew_leases: bool = False) -> Iterator[Site]:
    snapshots = module_source(SNAPSHOTTER) / "config/crd/snapshot.storage.k8s.io_volumesnapshots.yaml"
    folder.mkdir(parents=True, exist_ok=True)
    policy = {"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"]}
    (folder / "audit-policy.json").write_text(json.dumps(policy | {"rules": AUDIT_RULES}))
    flags = [f"--audit-policy-file={folder / 'audit-policy.json'}", "--feature-gates=ImageVolume=true"]
    flags += ["--disable-admission-plugins=PersistentVolumeClaimResize"]  # It asks for a StorageClass.
    with private_network(), ControlPlane(folder / "plane", flags) as plane:
        install_release(plane)
        plane.api.install_crds(snapshots, Path(__file__).with_name("podmonitors.yaml"))
        with StandIns(plane, folder / "stand-ins", renew_leases) as stand_ins:
            yield Site(plane, stand_ins, folder, Reckon(folder / "reckon"), manager)
