import contextlib
import threading
from dataclasses import dataclass

import pytest

from harness import EXAMPLES, UPSTREAM
from harness.control_plane import ControlPlane
from harness.reckon import Reckon
from postgres.container import Image
from postgres.database import NAMESPACE, VERSION, Database, cluster_manifest
from postgres.network import private_network
from postgres.runner import Runner
from postgres.upstream import with_upstream_defaults

# The dollar quotes must survive the kubelet's expansion, and the quotes the instance manager's splitting.
SCHEMA = [
    "create table orders (id bigserial primary key, note text default $$it's$$)",
    "alter table orders owner to app",
]


@dataclass
class Site:
    plane: ControlPlane
    image: Image
    runner: Runner
    reckon: Reckon

    def start_reckon(self):
        self.reckon.run(self.plane.kubeconfig, "--controllers", "postgres")

    def progress(self):
        items = [item for kind in ("Cluster", "Backup", "Pooler") for item in self.plane.api.items((VERSION, kind))]
        fields = ("phase", "targetPrimary", "instances", "readyInstances")
        return [[item.get("status", {}).get(field) for field in fields] for item in items]

    @contextlib.contextmanager
    def killing_reckon(self):
        """kill -9 and a restart whenever a phase, a target or a count is seen to change."""
        done, started, seen = threading.Event(), len(self.reckon.operators), self.progress()

        def watch():
            nonlocal seen
            while not done.wait(0.1):
                if (progress := self.progress()) != seen:
                    seen = progress
                    self.reckon.operators[-1].check_running()
                    self.reckon.kill_all()
                    self.start_reckon()

        killer = threading.Thread(target=watch)
        killer.start()
        try:
            yield
        finally:
            done.set()
            killer.join()
        assert len(self.reckon.operators) > started, "reckon was never killed"

    def database(self, name, spec):
        return Database(self.plane.api, self.runner, self.image, cluster_manifest(self.image, name, spec))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("postgres")
    image = Image(folder)
    upstream = UPSTREAM / "postgres/crds"
    with private_network(), ControlPlane(folder / "plane") as plane:
        plane.api.install_crds(upstream if upstream.exists() else EXAMPLES / "crds/postgres")
        plane.api.ensure_namespace(NAMESPACE)
        with Runner(plane, image, folder, NAMESPACE) as runner:
            site = Site(plane, image, runner, Reckon(folder / "reckon"))
            site.start_reckon()
            yield site
            site.reckon.kill_all()
            runner.check()


@pytest.fixture(scope="module")
def first_database(site, tmp_path_factory):
    """It is stored as a stock CloudNativePG would store it."""
    spec = {
        "instances": 3,
        "bootstrap": {"initdb": {"dataChecksums": True, "postInitApplicationSQL": SCHEMA}},
        "postgresql": {"synchronous": {"method": "any", "number": 1}, "parameters": {"shared_buffers": "16MB"}},
        "backup": {"volumeSnapshot": {"onlineConfiguration": {"immediateCheckpoint": True}}},
    }
    folder = tmp_path_factory.mktemp("upstream") / "operator"
    cluster = with_upstream_defaults(cluster_manifest(site.image, "db", spec), site.plane, site.image.manager, folder)
    with site.killing_reckon():
        database = Database(site.plane.api, site.runner, site.image, cluster)
        database.wait_until_healthy()
    return database


@pytest.fixture
def db(first_database, site):
    """One Cluster serves every test, whichever instance is primary by then. Afterwards the whole log must replay."""
    first_database.wait_until_healthy()
    yield first_database
    site.runner.check()
    site.reckon.check_replay()
