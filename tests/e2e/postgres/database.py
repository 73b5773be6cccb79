"""A Cluster as its users see it: through kubectl's verbs and through SQL."""

import base64
import subprocess
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

from harness import Json, eventually
from harness.api import Api, ref
from postgres.container import Image
from postgres.runner import PODS, Runner, is_ready, name_of

T = TypeVar("T")
VERSION = "postgresql.cnpg.io/v1"
NAMESPACE = "shop"
HEALTHY = "Cluster in healthy state"
LONG_WAIT = 420.0  # A rolling update restarts three servers in turn, perhaps on a loaded machine.


def manifest(kind: str, name: str, spec: Json) -> Json:
    return {"apiVersion": VERSION, "kind": kind, "metadata": {"namespace": NAMESPACE, "name": name}, "spec": spec}


def cluster_manifest(image: Image, name: str, spec: Json) -> Json:
    common = {"imageName": f"registry.example/postgresql:{image.major}.1", "storage": {"size": "1Gi"}}
    return manifest("Cluster", name, {**common, "smartShutdownTimeout": 2, **spec})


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
            return settled and status["instances"] == wanted == len(pods) and all(map(is_ready, pods))

        self.until(healthy, "a healthy Cluster")

    def psql(self, host: str = "", options: str = "") -> tuple[list[str], dict[str, str]]:
        """The command and its environment. `host` is an instance or a Service, by default the primary's."""
        pod = self.pods().get(host)
        address = pod["status"].get("podIP") if pod else self.runner.service_ip(host or f"{self.name}-rw")
        assert address, f"{host} has no address"
        password = self.api.get(ref(("v1", "Secret"), NAMESPACE, f"{self.name}-app"), "/data/password")
        target = f"host={address} user=app dbname=app sslmode=require connect_timeout=10 {options}"
        command = [str(self.image.programs / "psql"), "-XAtq", "-v", "ON_ERROR_STOP=1", target]
        return command, {"PGPASSWORD": base64.b64decode(password).decode()}

    def sql(self, statement: str, host: str = "", options: str = "") -> list[str]:
        command, environment = self.psql(host, options)
        done = subprocess.run([*command, "-c", statement], env=environment, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()

    def rows(self, host: str = "") -> set[int]:
        return set(map(int, self.sql("select id from orders", host)))

    def insert(self) -> int:
        return int(self.until(lambda: self.sql("insert into orders default values returning id"), "a write")[0])

    def check_replication(self) -> None:
        """A new row reaches every instance, and then they all hold the same."""
        self.insert()
        rows = self.rows()
        self.until(lambda: all(self.rows(name) == rows for name in self.pods()), "every instance to hold every row")


class Writer(threading.Thread):
    """A context manager that inserts rows through the -rw Service, and remembers which commits were acknowledged."""

    def __init__(self, database: Database) -> None:
        super().__init__(daemon=True)
        self._database = database
        self._command, self._environment = database.psql()
        self._stopping = False
        self._session: subprocess.Popen[str] | None = None
        self.acknowledged: list[int] = []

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
