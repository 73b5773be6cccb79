"""A Cluster that upstream's operator made and filled is taken over and handed back, under a writing client."""

import contextlib
import time

import pytest

from harness.api import ref
from harness.cloudnative_pg import ENVIRONMENT, CloudNativePg
from harness.monitoring import lines
from harness.reckon import Reckon
from postgres.barman_plugin import HOSTS
from postgres.database import NAMESPACE, SCHEMA, WITH_ORDERS, Writer, cluster_manifest, manifest
from postgres.objects import DEPLOYMENTS, JOBS, PODS, SECRETS, SERVICES, name_of, owner_of, uid
from postgres.upstream import with_upstream_defaults

pytestmark = pytest.mark.postgres

WATCHING_SECONDS = 20  # For what must not happen.


@pytest.fixture
def site(site_without_operator):
    yield site_without_operator
    site_without_operator.reckon.kill_all()


@pytest.fixture
def upstream(site, tmp_path):
    with CloudNativePg(site.plane, tmp_path / "upstream", hosts=HOSTS) as operator:
        yield operator


@pytest.fixture
def made_by_upstream(site, upstream, new_database, tmp_path):
    def make(name, spec):
        cluster = cluster_manifest(site.image, name, spec)
        stored = with_upstream_defaults(cluster, site.plane, site.image.manager, tmp_path / "webhook")
        db = new_database(name, stored["spec"])
        wait_until_settled(db)
        db.until(lambda: db.sql("insert into orders select from generate_series(1, 1000) returning id"), "rows")
        return db

    return make


def wait_until_settled(db):
    db.wait_until_healthy()
    db.until(lambda: not db.api.items(JOBS, NAMESPACE), "the finished Jobs to go")


def what_must_stay(db):
    def of(kind):
        return db.api.items(kind, NAMESPACE, f"cnpg.io/cluster={db.name}")

    found = {"primary": db.status("currentPrimary")}
    for pod in of(PODS):
        if "cnpg.io/jobRole" not in pod["metadata"]["labels"]:
            statuses = pod["status"]["initContainerStatuses"] + pod["status"]["containerStatuses"]
            deleted = pod["metadata"].get("deletionTimestamp")
            found[f"Pod {name_of(pod)}"] = uid(pod), deleted, [each["containerID"] for each in statuses]
    found |= {f"PostgreSQL {name}": db.superuser_sql("select pg_postmaster_start_time()", name) for name in db.pods()}
    found |= {f"claim {name}": (uid(claim), claim["spec"]) for name, claim in db.claims().items()}
    found |= {f"Secret {name_of(each)}": (uid(each), each["data"], owner_of(each)) for each in of(SECRETS)}
    found |= {f"Deployment {name_of(each)}": (uid(each), each["spec"]) for each in of(DEPLOYMENTS)}
    return found | {f"Service {name_of(each)}": uid(each) for each in of(SERVICES) if name_of(each) != f"{db.name}-r"}


def check_undisturbed(db, before, writers):
    """Some operator must be at work, since a deleted Service comes back."""
    service = ref(SERVICES, NAMESPACE, f"{db.name}-r")
    db.api.delete(service)
    db.until(lambda: db.api.get(service), "the deleted Service")
    time.sleep(WATCHING_SECONDS)
    db.wait_until_healthy()
    now = what_must_stay(db)
    assert {key: now.get(key) for key in before} == before
    for writer in writers:
        writer.wait_for_more(20)
        assert writer.connections == 1


def shadow_verdict(site, db, folder, **environment):
    """The last line about the Cluster, once reckon has had time to change its mind."""

    def verdicts():
        operator.check_running()
        return [line for line in lines(operator, "safe to take over") if line["object"] == subject]

    subject = f"Cluster {NAMESPACE}/{db.name}"
    shadow, mark = Reckon(folder), site.plane.audit_mark()
    try:
        operator = shadow.run(
            site.plane.kubeconfig, "--controllers=postgres", "--shadow", env=ENVIRONMENT | environment
        )
        db.until(verdicts, "a verdict")
        time.sleep(5)
        operator.stop()
    finally:
        shadow.kill_all()
    assert [event for event in site.plane.write_events(mark) if event["user"]["username"] == operator.user] == []
    shadow.check_replay()
    return [line for line in lines(operator, "safe to take over") if line["object"] == subject][-1]


def take_over_and_hand_back(site, upstream, db, writers, folder, use=lambda operator: None):
    """reckon adds an instance, so that upstream gets a Pod that it did not make."""
    before, rows = what_must_stay(db), db.rows()
    with contextlib.ExitStack() as writing:
        for writer in writers:
            writing.enter_context(writer)
        verdict = shadow_verdict(site, db, folder / "shadow")
        assert verdict["msg"] == "safe to take over", verdict

        upstream.stop()
        site.start_reckon()
        with site.killing_reckon():
            check_undisturbed(db, before, writers)
            db.change({"instances": len(db.pods()) + 1})
            db.wait_until_healthy()
            use("reckon")
        check_undisturbed(db, before, writers)

        before = what_must_stay(db)
        site.reckon.operators[-1].stop()
        upstream.start()
        check_undisturbed(db, before, writers)
        use("upstream-again")
    assert rows | set(writers[0].acknowledged) <= db.rows()
    db.check_replication()


def test_a_cluster_with_a_pooler_is_taken_over_and_handed_back(site, upstream, made_by_upstream, tmp_path):
    # This PgBouncer reaches only the database `postgres`.
    initdb = {"postInitSQL": SCHEMA, "postInitApplicationSQL": SCHEMA}
    db = made_by_upstream("plain", {"instances": 2, "bootstrap": {"initdb": initdb}})
    spec = {"cluster": {"name": "plain"}, "type": "rw", "instances": 1, "pgbouncer": {"poolMode": "session"}}
    pooler = db.api.create(manifest("Pooler", "pool", spec))
    db.until(lambda: db.sql("select 1", "pool", "dbname=postgres"), "a query through PgBouncer")
    assert "Deployment pool" in what_must_stay(db)

    verdict = shadow_verdict(site, db, tmp_path / "unlike", OPERATOR_IMAGE_NAME="registry.example/manager:1.30.0")
    assert verdict["msg"] == "not safe to take over" and "plain-1" in verdict["risks"], verdict

    pooled = Writer(db, "pool", "dbname=postgres")
    take_over_and_hand_back(site, upstream, db, [Writer(db), pooled], tmp_path)
    assert set(pooled.acknowledged) <= set(map(int, db.sql("select id from orders", "pool", "dbname=postgres")))
    db.api.delete(pooler)


def test_a_cluster_with_the_plugin_and_a_wal_volume_is_taken_over_and_handed_back(
    site, barman_plugin, upstream, made_by_upstream, tmp_path
):
    def back_up(name):
        db.back_up(name, barman_plugin.backup_spec)
        barman_plugin.flush(db)

    db = made_by_upstream("archived", WITH_ORDERS | barman_plugin.cluster_spec | {"walStorage": {"size": "1Gi"}})
    back_up("upstream")
    take_over_and_hand_back(site, upstream, db, [Writer(db)], tmp_path, back_up)
    assert len(barman_plugin.store.names_in("archived/base")) == 3
