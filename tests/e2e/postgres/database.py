"""A Cluster as its users see it: through kubectl's verbs and through SQL."""

import subprocess
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

from harness import Json, eventually
from harness.api import Api, ref
from postgres.image import Image, postgres_image
from postgres.objects import CLAIMS, PODS, SECRETS, is_ready, name_of, texts_of
from postgres.runner import Runner

T = TypeVar("T")
VERSION = "postgresql.cnpg.io/v1"
BACKUPS = (VERSION, "Backup")
NAMESPACE = "shop"
HEALTHY = "Cluster in healthy state"
LONG_WAIT = 420.0  # A rolling update restarts three servers in turn, perhaps on a loaded machine.

SCHEMA = ["create table orders (id bigserial primary key)", "alter table orders owner to app"]
WITH_ORDERS = {"bootstrap": {"initdb": {"postInitApplicationSQL": SCHEMA}}}


def manifest(kind: str, name: str, spec: Json) -> Json:
    return {"apiVersion": VERSION, "kind": kind, "metadata": {"namespace": NAMESPACE, "name": name}, "spec": spec}


def cluster_manifest(image: Image, name: str, spec: Json) -> Json:
    common = {"imageName": postgres_image(image.major), "storage": {"size": "1Gi"}}
    return manifest("Cluster", name, {**common, "instances": 1, "smartShutdownTimeout": 2, **spec})


def secret(name: str, texts: dict[str, str], kind: str = "Opaque", namespace: str = NAMESPACE) -> Json:
    metadata = {"namespace": namespace, "name": name}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "type": kind, "stringData": texts}


class Database:
    def __init__(self, api: Api, runner: Runner, image: Image, cluster: Json) -> None:
        self.api, self.runner, self.image, self.name = api, runner, image, name_of(cluster)
        self.cluster = api.create(cluster)

    def status(self, field: str) -> Any:
        return self.api.get(self.cluster, f"/status/{field}")

    def change(self, spec: Json) -> None:
        self.api.patch(self.cluster, {"spec": spec})

    def pods(self) -> dict[str, Json]:
        selector = f"cnpg.io/cluster={self.name},cnpg.io/podRole=instance"
        return {name_of(pod): pod for pod in self.api.items(PODS, NAMESPACE, selector)}

    def claims(self) -> dict[str, Json]:
        return {name_of(claim): claim for claim in self.api.items(CLAIMS, NAMESPACE, f"cnpg.io/cluster={self.name}")}

    def condition(self, kind: str) -> str | None:
        found: str | None = self.status(f"conditions/[type={kind.replace('/', '~1')}]/status")
        return found

    def annotate(self, name: str, value: str | None) -> None:
        self.api.patch(self.cluster, {"metadata": {"annotations": {name: value}}})

    def delete(self) -> None:
        """Its Pods get no time to shut down."""
        self.api.destroy(self.cluster)
        for pod in self.api.items(PODS, NAMESPACE, f"cnpg.io/cluster={self.name}"):
            self.api.destroy(pod)

    def standbys(self) -> list[str]:
        return sorted(set(self.pods()) - {self.status("currentPrimary")})

    def until(self, probe: Callable[[], T | None], what: str) -> T:
        def checked() -> T | None:
            self.runner.check()
            return probe()

        try:
            return eventually(checked, what, LONG_WAIT, pause=0.5)
        except AssertionError as error:
            raise AssertionError(
                f"{error}; the phase is {self.status('phase')}: {self.status('phaseReason')}"
            ) from None

    def wait_until_healthy(self) -> None:
        def healthy() -> bool:
            cluster, pods = self.api.get(self.cluster), self.pods().values()
            status, wanted = cluster.get("status", {}), cluster["spec"]["instances"]
            settled = status.get("phase") == HEALTHY and status["currentPrimary"] == status["targetPrimary"]
            settled &= all(condition["type"] != "StandbysStreaming" for condition in status.get("conditions", []))
            settled = settled and self.runner.has_endpoint(f"{self.name}-rw")
            return settled and status["instances"] == wanted == len(pods) and all(map(is_ready, pods))

        self.until(healthy, "a healthy Cluster")

    def wait_for_new_primary(self, old: str) -> str:
        return str(self.until(lambda: (new := self.status("currentPrimary")) != old and new, "a new primary"))

    def start_backup(self, name: str, spec: Json) -> Json:
        return self.api.create(manifest("Backup", name, {"cluster": {"name": self.name}, **spec}))

    def finished(self, backup: Json) -> Json:
        """The Backup, once it has completed or failed."""
        self.until(
            lambda: self.api.get(backup, "/status/phase") in ("completed", "failed"), f"Backup {name_of(backup)}"
        )
        found: Json = self.api.get(backup)
        return found

    def back_up(self, name: str, spec: Json) -> Json:
        backup = self.finished(self.start_backup(name, spec))
        assert backup["status"]["phase"] == "completed", backup["status"]
        return backup

    def psql(self, host: str = "", options: str = "") -> tuple[list[str], dict[str, str]]:
        """The command and its environment. `host` is an instance or a Service, by default the primary's."""
        pod = self.pods().get(host)
        address = pod["status"].get("podIP") if pod else self.runner.service_ip(host or f"{self.name}-rw")
        assert address, f"{host} has no address"
        credentials = self.api.get(ref(SECRETS, NAMESPACE, f"{self.name}-app"))
        assert credentials, "app has no Secret"
        target = f"host={address} user=app dbname=app sslmode=require connect_timeout=10 {options}"
        command = [str(self.image.programs / "psql"), "-XAtq", "-v", "ON_ERROR_STOP=1", target]
        return command, {"PGPASSWORD": texts_of(credentials)["password"]}

    def sql(self, statement: str, host: str = "", options: str = "") -> list[str]:
        command, environment = self.psql(host, options)
        done = subprocess.run([*command, "-c", statement], env=environment, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()

    def run(self, *command: str, instance: str = "") -> list[str]:
        """As `kubectl exec`, by default in the primary's Pod."""
        try:
            done = self.runner.pod(instance or self.status("currentPrimary")).container.run(command, timeout=120)
        except OSError as error:
            raise AssertionError(str(error)) from None
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode().splitlines()

    def superuser_sql(self, statement: str, instance: str = "") -> list[str]:
        return self.run("psql", "-XAtq", "-c", statement, "app", instance=instance)

    def rows(self, host: str = "") -> set[int]:
        return set(map(int, self.sql("select id from orders", host)))

    def insert(self) -> int:
        return int(self.until(lambda: self.sql("insert into orders default values returning id"), "a write")[0])

    def as_external_cluster(self) -> Json:
        """How another Cluster streams from this one."""
        parameters = {"host": f"{self.name}-rw", "user": "streaming_replica", "dbname": "postgres"}
        return {
            "name": self.name,
            "connectionParameters": parameters | {"sslmode": "verify-full"},
            "sslKey": {"name": f"{self.name}-replication", "key": "tls.key"},
            "sslCert": {"name": f"{self.name}-replication", "key": "tls.crt"},
            "sslRootCert": {"name": f"{self.name}-ca", "key": "ca.crt"},
        }

    def check_replication(self) -> None:
        """A new row reaches every instance, and then they all hold the same."""
        self.insert()
        rows = self.rows()
        self.until(lambda: all(self.rows(name) == rows for name in self.pods()), "every instance to hold every row")


class Writer(threading.Thread):
    """A context manager that inserts rows through a Service, and remembers which commits were acknowledged."""

    def __init__(self, database: Database, host: str = "", options: str = "") -> None:
        super().__init__(daemon=True)
        self._database = database
        self._command, self._environment = database.psql(host, options)
        self._stopping = False
        self._session: subprocess.Popen[str] | None = None
        self.acknowledged: list[int] = []
        self.connections = 0

    def __enter__(self) -> "Writer":
        self.start()
        self.wait_for_more(20)
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping = True
        while self.is_alive():
            if self._session:
                self._session.kill()
            self.join(0.2)

    def wait_for_more(self, count: int) -> None:
        goal = len(self.acknowledged) + count
        self._database.until(lambda: len(self.acknowledged) >= goal, f"{count} more commits")

    def run(self) -> None:
        # The client picks the ids. A sequence could hand out a lost row's id again, and so hide the loss.
        next_id = time.time_ns() // 1000
        while not self._stopping:
            self.connections += 1
            pipe = subprocess.PIPE
            self._session = session = subprocess.Popen(
                self._command, env=self._environment, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
            )
            assert session.stdin and session.stdout
            try:
                with session:
                    while not self._stopping:
                        next_id += 1
                        print(f"insert into orders values ({next_id}) returning id;", file=session.stdin, flush=True)
                        if session.stdout.readline() != f"{next_id}\n":
                            break
                        self.acknowledged.append(next_id)
                        time.sleep(0.02)
            except BrokenPipeError:
                pass
            time.sleep(0.3)
