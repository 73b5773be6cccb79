"""CloudNativePG's own operator, run as its release manifest says. It is the same program as its instance manager.

Its webhook server listens on every address, so start it inside a private network. It needs root, for a mount namespace.
"""

import functools
import os
import re
import shutil
import signal
import ssl
import subprocess
from collections.abc import Mapping
from http.client import HTTPSConnection
from pathlib import Path

import yaml

from harness import PATIENCE, Json, eventually
from harness.control_plane import ControlPlane, MissingProgram, answers_ready, free_port
from harness.pki import make_pair

VERSION = "1.30.0"
MODULE = f"github.com/cloudnative-pg/cloudnative-pg@v{VERSION}"
OPERATOR_NAMESPACE = "cnpg-system"
ACCOUNT = {"apiVersion": "v1", "kind": "ServiceAccount", "namespace": OPERATOR_NAMESPACE, "name": "cnpg-manager"}
# Give reckon the same, or the two operators build different Pods.
ENVIRONMENT = {
    "OPERATOR_NAMESPACE": OPERATOR_NAMESPACE,
    "OPERATOR_IMAGE_NAME": f"ghcr.io/cloudnative-pg/cloudnative-pg:{VERSION}",
    "MONITORING_QUERIES_CONFIGMAP": "cnpg-default-monitoring",
}
# What a Pod would give it: names of Services, and the file that says where its Lease is.
AS_IN_A_POD = f"""mount --bind hosts /etc/hosts && mount -t tmpfs none /var/run &&
    account=/var/run/secrets/kubernetes.io/serviceaccount && mkdir -p $account &&
    printf {OPERATOR_NAMESPACE} >$account/namespace && exec "$@" """


def installed_program(variable: str) -> Path:
    program = Path(os.environ.get(variable, ""))
    if not program.is_file():
        raise MissingProgram(f"{variable} names no program; ./dev test --postgres sets it up")
    return program


@functools.cache
def module_source(module: str) -> Path:
    """Where `go install` left the source of a MODULE@VERSION."""
    if not shutil.which("go"):
        raise MissingProgram(f"the source of {module} needs Go")
    cache = subprocess.run(["go", "env", "GOMODCACHE"], capture_output=True, text=True, check=True).stdout.strip()
    if not Path(cache, module).is_dir():
        subprocess.run(["go", "mod", "download", module], cwd="/", check=True)
    return Path(cache, module)


def upstream_crds() -> Path:
    """A folder for Api.install_crds."""
    return module_source(MODULE) / "config/crd/bases"


def released(*kinds: str) -> list[Json]:
    """The release manifest's objects of these kinds."""
    manifest = (module_source(MODULE) / f"releases/cnpg-{VERSION}.yaml").read_text()
    wanted = re.compile(f"^kind: ({'|'.join(kinds)})$", re.MULTILINE)
    return [yaml.safe_load(text) for text in manifest.split("\n---\n") if wanted.search(text)]


def install_release(plane: ControlPlane) -> None:
    """The CRDs, the operator's namespace, account and rights, and the default queries. It may be repeated."""
    plane.api.install_crds(upstream_crds())
    for obj in released("Namespace", "ServiceAccount", "ClusterRole", "ClusterRoleBinding", "ConfigMap"):
        plane.api.call("POST", plane.api.path(obj, named=False), obj, allow=[409])


class CloudNativePg:
    """A context manager, or call start() and stop(), any number of times. No webhook configuration is installed.

    Install the CRDs of snapshots and PodMonitors first. `hosts` maps names to addresses for this process alone.
    """

    user = f"system:serviceaccount:{OPERATOR_NAMESPACE}:{ACCOUNT['name']}"  # In the audit log.

    def __init__(
        self,
        plane: ControlPlane,
        folder: Path,
        manager: Path | None = None,
        env: Mapping[str, str] | None = None,
        hosts: Mapping[str, str] | None = None,
    ) -> None:
        self.manager = manager or installed_program("RECKON_INSTANCE_MANAGER")
        self.webhook_port, self.metrics_port = free_port(), free_port()
        self.ca_file = folder / "apiserver.crt"
        self.output_file = folder / "output.log"
        self._folder = folder
        self._environment = ENVIRONMENT | {"PATH": os.environ["PATH"], "KUBECONFIG": str(folder / "kubeconfig")}
        self._environment |= {"WEBHOOK_CERT_DIR": str(folder), "PLUGIN_SOCKET_DIR": str(folder / "plugins")}
        self._environment |= env or {}

        install_release(plane)
        token = plane.api.call("POST", plane.api.path(ACCOUNT) + "/token", {"spec": {"expirationSeconds": 86400}})
        for name in ("operator", "plugins"):
            (folder / name).mkdir(parents=True)
        for architecture in ("amd64", "arm64"):  # As in its image. It hashes each at start.
            (folder / f"operator/manager_{architecture}").symlink_to(self.manager)
        (folder / "kubeconfig").write_text(plane.kubeconfig_text(token["status"]["token"]))
        names = {"localhost": "127.0.0.1", **(hosts or {})}
        (folder / "hosts").write_text("".join(f"{address} {name}\n" for name, address in names.items()))
        pair = make_pair(folder, "IP:127.0.0.1")
        pair.certificate.rename(self.ca_file)
        pair.key.rename(folder / "apiserver.key")

    def __enter__(self) -> "CloudNativePg":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        """Returns once its webhooks answer."""
        shipped = released("Deployment")[0]["spec"]["template"]["spec"]["containers"][0]["args"]
        ports = [f"--webhook-port={self.webhook_port}", f"--metrics-bind-address=127.0.0.1:{self.metrics_port}"]
        wrapper = ["unshare", "--mount", "sh", "-c", AS_IN_A_POD, "sh"]
        with self.output_file.open("ab") as output:
            self.process = subprocess.Popen(
                [*wrapper, self.manager, *shipped, *ports],
                cwd=self._folder,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        try:
            eventually(self._is_ready, "upstream's operator", pause=0.1)
        except BaseException:
            self.kill()
            raise

    def _is_ready(self) -> bool:
        self.check_running()
        trusted = ssl.create_default_context(cafile=self.ca_file)
        return answers_ready(HTTPSConnection("127.0.0.1", self.webhook_port, context=trusted, timeout=PATIENCE))

    @property
    def output(self) -> str:
        return self.output_file.read_text(errors="replace")

    def check_running(self) -> None:
        # Not an AssertionError, which eventually() would wait out.
        if self.process.poll() is not None:
            raise RuntimeError(f"upstream's operator exited with {self.process.returncode}: {self.output[-2000:]}")

    def stop(self) -> None:
        """SIGTERM, on which it releases its Lease, and KILL after its Pod's grace period."""
        self.process.send_signal(signal.SIGTERM)
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.kill()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
