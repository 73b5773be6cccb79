"""A throwaway etcd and kube-apiserver on loopback, with an audit log."""

import base64
import itertools
import json
import os
import random
import secrets
import shutil
import socket
import subprocess
from collections.abc import Iterator, Sequence
from http.client import HTTPConnection
from pathlib import Path
from typing import ClassVar

from harness import PATIENCE, Json, eventually
from harness.api import Api

# All are in system:masters. The tests are `admin`; the spare is for rotating credentials.
USERS = ("admin", "reckon", "spare")
WRITE_VERBS = {"create", "update", "patch", "delete", "deletecollection"}
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [
        {"level": "None", "users": ["admin", "system:apiserver"]},
        {"level": "Request", "verbs": sorted(WRITE_VERBS)},
        {"level": "Metadata"},
    ],
}


class MissingProgram(Exception):
    pass


def find_program(name: str) -> str:
    found = shutil.which(name, path=os.pathsep.join([os.environ.get("KUBEBUILDER_ASSETS", ""), os.environ["PATH"]]))
    if not found:
        raise MissingProgram(f"{name} is neither in KUBEBUILDER_ASSETS nor on PATH; ./dev test sets it up")
    return found


def _ports_of_this_worker() -> Iterator[int]:
    """A port is free until its server binds it, so none is handed out twice meanwhile, here or in another worker."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    ports = range(10_000 + worker, 32_000, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1")))
    return itertools.cycle(random.SystemRandom().sample(ports, len(ports)))


_PORTS = _ports_of_this_worker()


def answers_ready(connection: HTTPConnection) -> bool:
    try:
        connection.request("GET", "/readyz")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()


def free_port() -> int:
    """From below the ephemeral range, so that no outgoing connection takes it while its server restarts."""
    while True:
        port = next(_PORTS)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
            return port


class ControlPlane:
    """A context manager. `kubeconfig` is for reckon, so that the audit log holds its requests alone."""

    api: Api
    running: ClassVar[set["ControlPlane"]] = set()

    def __init__(
        self, folder: Path, flags: Sequence[str] = (), garbage_collector: bool = False, users: Sequence[str] = ()
    ) -> None:
        self.folder, self._flags, self._garbage_collector = folder, flags, garbage_collector
        self.port, self._etcd_port, self._peer_port = free_port(), free_port(), free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        self.ca_file = folder / "certs/apiserver.crt"  # The serving certificate, then its authority.
        self.kubeconfig = folder / "kubeconfig"
        self.audit_file = folder / "audit.log"
        self.tokens = {user: secrets.token_hex(16) for user in (*USERS, *users)}
        self._processes: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> "ControlPlane":
        try:
            self._start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _start(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        users = [f"{token},{user},{user},system:masters\n" for user, token in self.tokens.items()]
        (self.folder / "tokens.csv").write_text("".join(users))
        (self.folder / "audit-policy.json").write_text(json.dumps(AUDIT_POLICY))
        make_key = ["openssl", "ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", "sa.key"]
        subprocess.run(make_key, cwd=self.folder, check=True)
        self.running.add(self)
        self._start_etcd()
        self.start_api_server()
        self.kubeconfig.write_text(self.kubeconfig_text())
        if self._garbage_collector:
            (self.folder / "admin.kubeconfig").write_text(self.kubeconfig_text(self.tokens["admin"]))
            flags = "--kubeconfig=admin.kubeconfig --secure-port=0 --leader-elect=false"
            self._spawn("kube-controller-manager", [*flags.split(), "--controllers=garbagecollector,namespace"])

    def _spawn(self, name: str, flags: Sequence[str]) -> None:
        with (self.folder / f"{name}.log").open("ab") as log:
            self._processes[name] = subprocess.Popen(
                [find_program(name), *flags], cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def _start_etcd(self) -> None:
        client, peer = f"http://127.0.0.1:{self._etcd_port}", f"http://127.0.0.1:{self._peer_port}"
        flags = f"""--data-dir=etcd --unsafe-no-fsync --listen-client-urls={client} --advertise-client-urls={client}
            --listen-peer-urls={peer} --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"""
        self._spawn("etcd", flags.split())

    def start_api_server(self) -> None:
        """Returns once it is ready. After stop_api_server() it comes back on the same port, with the same data."""
        flags = f"""--etcd-servers=http://127.0.0.1:{self._etcd_port} --secure-port={self.port} --cert-dir=certs
            --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none
            --service-cluster-ip-range=127.96.0.0/16 --token-auth-file=tokens.csv --authorization-mode=RBAC
            --disable-admission-plugins=ServiceAccount --service-account-issuer=https://kubernetes.default.svc
            --service-account-key-file=sa.key --service-account-signing-key-file=sa.key
            --audit-policy-file=audit-policy.json --audit-log-path=audit.log --audit-log-maxsize=0"""
        self._spawn("kube-apiserver", [*flags.split(), *self._flags])
        eventually(self._is_ready, "the API server", timeout=3 * PATIENCE, pause=0.2)

    def _is_ready(self) -> bool:
        for name, process in self._processes.items():
            if process.poll() is not None:
                raise RuntimeError(f"{name} exited: {(self.folder / f'{name}.log').read_text()[-1000:]}")
        if not self.ca_file.with_suffix(".key").exists():  # It is written after the certificate.
            return False
        if not hasattr(self, "api"):
            self.api = Api(self.port, self.ca_file, self.tokens["admin"])
        return bool(self.api.call("GET", "/readyz") and self.api.call("GET", "/api/v1/namespaces/kube-system"))

    def _kill(self, name: str) -> None:
        process = self._processes.pop(name)
        process.kill()
        process.wait()

    def stop_api_server(self) -> None:
        self._kill("kube-apiserver")

    def stop(self) -> None:
        self.running.discard(self)
        for name in reversed(list(self._processes)):
            self._kill(name)

    def kubeconfig_text(self, token: str = "", server: str = "") -> str:
        """With inline data only. By default it is for the user `reckon`."""
        authority = base64.b64encode(self.ca_file.read_bytes()).decode()
        cluster = {"server": server or self.url, "certificate-authority-data": authority}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "local",
            "clusters": [{"name": "local", "cluster": cluster}],
            "users": [{"name": "local", "user": {"token": token or self.tokens["reckon"]}}],
            "contexts": [{"name": "local", "context": {"cluster": "local", "user": "local"}}],
        }
        return json.dumps(config, indent=2)

    def token_with_rights(self, rules: list[Json]) -> str:
        """The token of a new service account that has these RBAC rules everywhere."""
        name, rbac = f"limited-{secrets.token_hex(4)}", "rbac.authorization.k8s.io"
        account = {"kind": "ServiceAccount", "namespace": "default", "name": name}
        created = self.api.create(
            {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"namespace": "default", "name": name}}
        )
        common = {"apiVersion": f"{rbac}/v1", "metadata": {"name": name}}
        role = {"apiGroup": rbac, "kind": "ClusterRole", "name": name}
        self.api.create({**common, "kind": "ClusterRole", "rules": rules})
        self.api.create({**common, "kind": "ClusterRoleBinding", "roleRef": role, "subjects": [account]})
        return str(self.api.call("POST", self.api.path(created) + "/token", {"spec": {}})["status"]["token"])

    def audit_mark(self) -> int:
        """Now, as `since` for requests() and writes()."""
        return self.audit_file.stat().st_size if self.audit_file.exists() else 0

    def requests(self, since: int = 0) -> list[Json]:
        """The audit events of everyone but the tests and the API server itself."""
        if not self.audit_file.exists():
            return []
        with self.audit_file.open("rb") as log:
            log.seek(since)
            return [json.loads(line) for line in log if line.startswith(b'{"kind"') and line.endswith(b"\n")]

    def writes(self, since: int = 0) -> list[str]:
        """As "verb URI"."""
        return [f"{event['verb']} {event['requestURI']}" for event in self.write_events(since)]

    def write_events(self, since: int = 0) -> list[Json]:
        """With their bodies, refused ones too. Leases and access reviews do not count."""
        return [
            event
            for event in self.requests(since)
            if event["verb"] in WRITE_VERBS
            and event.get("objectRef", {}).get("apiGroup") not in ("coordination.k8s.io", "authorization.k8s.io")
        ]
