"""A Kubernetes cluster in a private network, with reckon as its operator."""

import contextlib
import re
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from harness import EXAMPLES, Json
from harness.cloudnative_pg import ENVIRONMENT, OPERATOR_NAMESPACE, upstream_crds
from harness.control_plane import ControlPlane
from harness.monitoring import PORTS, metrics
from harness.reckon import Reckon
from postgres.database import NAMESPACE, VERSION, Database, cluster_manifest
from postgres.image import Image
from postgres.network import private_network
from postgres.objects import uid
from postgres.runner import API_SERVER_FLAGS, Runner
from postgres.watch import Watch

PROGRESS = ("phase", "targetPrimary", "instances", "readyInstances")


class Site:
    def __init__(self, folder: Path, plane: ControlPlane, image: Image, runner: Runner) -> None:
        self.folder, self.plane, self.api, self.image, self.runner = folder, plane, plane.api, image, runner
        self.reckon = Reckon(folder / "reckon")
        self._restarting = threading.Lock()

    def start_reckon(self) -> None:
        operator = self.reckon.run(self.plane.kubeconfig, "--controllers", "postgres", *PORTS, env=ENVIRONMENT)
        operator.wait_for_output("serving metrics")

    def restart_reckon(self, after_seconds: float = 0) -> None:
        """With kill -9."""
        with self._restarting:
            self.reckon.operators[-1].check_running()
            self.reckon.kill_all()
            time.sleep(after_seconds)
            self.start_reckon()

    @contextlib.contextmanager
    def killing_reckon(self) -> Iterator[None]:
        """Restarts it whenever a phase, a target or a count is seen to change."""
        seen: dict[str, list[object]] = {}
        changed, done, started = threading.Event(), False, len(self.reckon.operators)
        errors: list[Exception] = []

        def see(obj: Json) -> None:
            progress = [obj.get("status", {}).get(field) for field in PROGRESS]
            if seen.setdefault(uid(obj), progress) != progress:
                seen[uid(obj)] = progress
                changed.set()

        def kill() -> None:
            try:
                while changed.wait(0.1) or not done:
                    if changed.is_set():
                        changed.clear()
                        self.restart_reckon()
            except Exception as error:
                errors.append(error)

        killer = threading.Thread(target=kill)
        killer.start()
        try:
            with contextlib.ExitStack() as watches:
                for kind in ("Cluster", "Backup", "Pooler"):
                    watches.enter_context(Watch(self.plane, (VERSION, kind), NAMESPACE, see))
                yield
        finally:
            done = True
            killer.join()
            if errors:
                raise errors[0]
        assert len(self.reckon.operators) > started, "reckon was never killed"

    def gauge(self, name: str, cluster: str) -> list[float]:
        """The samples of one of reckon's metrics that are about this Cluster."""
        wanted = re.compile(rf'{name}{{.*name="{cluster}"')
        return [value for series, value in metrics(self.reckon.operators[-1]).items() if wanted.match(series)]

    def database(self, name: str, spec: Json) -> Database:
        """By default it has one instance."""
        return Database(self.api, self.runner, self.image, cluster_manifest(self.image, name, spec))

    def check(self) -> None:
        """The runner has seen nothing wrong, and the whole log replays."""
        self.runner.check()
        self.reckon.check_replay()


@contextlib.contextmanager
def open_site(folder: Path) -> Iterator[Site]:
    """No operator runs yet."""
    image = Image(folder)
    with private_network(), ControlPlane(folder / "plane", API_SERVER_FLAGS, garbage_collector=True) as plane:
        plane.api.install_crds(upstream_crds(), EXAMPLES / "crds/postgres")  # The second adds VolumeSnapshot.
        for namespace in (NAMESPACE, OPERATOR_NAMESPACE):
            plane.api.ensure_namespace(namespace)
        with Runner(plane, image, folder, NAMESPACE) as runner:
            site = Site(folder, plane, image, runner)
            try:
                yield site
            finally:
                site.reckon.kill_all()
            runner.check()
