"""What must hold of the data, checked with SQL. CI runs the tests of bootstrap and failover."""

import base64
import contextlib
import re
import time

import pytest

from harness.api import ref
from postgres.database import NAMESPACE, VERSION, Writer, manifest
from postgres.network import OPERATOR_IP
from postgres.runner import CLAIMS, NODES, SNAPSHOTS, name_of, uid

pytestmark = pytest.mark.postgres

SECRETS = ("v1", "Secret")


def identities(db):
    """Changes if a Pod is replaced or its container restarts."""
    return {name: pod["status"]["containerStatuses"][0]["containerID"] for name, pod in db.pods().items()}


def wait_for_new_primary(db, old):
    return db.until(lambda: (new := db.status("currentPrimary")) != old and new, "a new primary")


def check_nothing_lost(db, writer):
    db.wait_until_healthy()
    assert set(writer.acknowledged) <= db.rows()
    db.check_replication()


def test_bootstrap_three_instances_replicate(db):
    db.check_replication()
    assert db.sql("select distinct note from orders") == ["it's"]
    assert db.sql("show data_checksums") == ["on"]
    assert db.sql("select pg_is_in_recovery()", "db-rw") == ["f"]
    assert db.sql("select pg_is_in_recovery()", "db-ro") == ["t"]
    assert db.sql("show synchronous_standby_names")[0].startswith("ANY 1")


@pytest.mark.parametrize("killed", [False, True], ids=["undisturbed", "reckon-killed"])
def test_failover_loses_no_acknowledged_row(db, site, killed):
    old, (behind, ahead) = db.status("currentPrimary"), db.standbys()
    primary = site.runner.pod(old)
    began = site.reckon.records()[-1]["seq"]
    with Writer(db) as writer, site.killing_reckon() if killed else contextlib.nullcontext():
        # The standby that comes first by name misses these rows, so only the LSNs can give the right choice.
        with site.runner.pod(behind).sandbox.cut_off_from(site.runner.service_ip("db-rw")):
            writer.wait_for_more(50)
            assert not set(writer.acknowledged) <= db.rows(behind)
            primary.held = True
            primary.container.kill()
            assert wait_for_new_primary(db, old) == ahead
        writer.wait_for_more(20)
        primary.held = False
    check_nothing_lost(db, writer)
    assert db.sql("select pg_is_in_recovery()", old) == ["t"]

    # The undisturbed run's bundle is what deploy/examples/incidents/postgres-failover.reckon is a copy of.
    bundle = site.reckon.folder / f"failover-{'killed' if killed else 'undisturbed'}.reckon"
    site.reckon("export", site.reckon.data_dir, "--from", str(began), "--out", bundle)
    site.reckon.check_replay(bundle)
    if not killed:  # A kill may lose the reply that ties the write to its decision.
        story = site.reckon("explain", bundle, "cluster/db", "-n", NAMESPACE, "--field", "/status/targetPrimary").stdout
        for standby in (ahead, behind):
            assert re.search(rf'{standby}":{{[^}}]*"receivedLsn":"[0-9A-F]+/', story), story


def test_a_healthy_cluster_is_silent(db, site):
    db.until(lambda: not db.status("jobCount"), "the finished Jobs to go")
    time.sleep(15)
    mark, logged = site.plane.audit_mark(), len(site.reckon.records())
    with Writer(db):
        time.sleep(30)
    assert len(site.reckon.records()) - logged <= 4
    site.reckon.kill_all()
    site.start_reckon()
    time.sleep(15)
    ours = [event for event in site.plane.requests(mark) if event.get("userAgent", "").startswith("reckon")]
    assert ours and [event["requestURI"] for event in ours if event["verb"] not in ("get", "list", "watch")] == []


def test_a_deleted_primary_fails_over_and_comes_back(db, site):
    old = db.status("currentPrimary")
    with Writer(db) as writer, site.killing_reckon():
        db.api.delete(db.pods()[old])
        wait_for_new_primary(db, old)
        writer.wait_for_more(20)
        db.wait_until_healthy()
    check_nothing_lost(db, writer)


def test_switchover(db, site):
    old, target = db.status("currentPrimary"), db.standbys()[0]
    with Writer(db) as writer, site.killing_reckon():
        stamp = time.strftime("%Y-%m-%dT%H:%M:%S.000000Z", time.gmtime())
        request = {"targetPrimary": target, "targetPrimaryTimestamp": stamp, "phase": "Switchover in progress"}
        db.api.patch_status(db.cluster, request)
        assert wait_for_new_primary(db, old) == target
        writer.wait_for_more(20)
    check_nothing_lost(db, writer)
    assert db.status("currentPrimary") == target


def test_the_primary_leaves_a_drained_node(db, site):
    old = db.status("currentPrimary")
    node = ref(NODES, name=db.pods()[old]["spec"]["nodeName"])
    with Writer(db) as writer, site.killing_reckon():
        db.api.patch(node, {"spec": {"unschedulable": True}})
        wait_for_new_primary(db, old)
        writer.wait_for_more(20)
    db.api.patch(node, {"spec": {"unschedulable": None}})
    check_nothing_lost(db, writer)


def test_cutting_reckon_off_causes_no_failover(db, site):
    primary, since, before = db.status("currentPrimary"), db.status("targetPrimaryTimestamp"), identities(db)
    with Writer(db) as writer, site.killing_reckon(), contextlib.ExitStack() as cuts:
        cuts.enter_context(site.runner.pod(primary).sandbox.cut_off_from(OPERATOR_IP))
        db.until(lambda: not db.status(f"instancesReportedState/{primary}/isPrimary"), "reckon to miss the primary")
        time.sleep(10)
        for standby in db.standbys():
            cuts.enter_context(site.runner.pod(standby).sandbox.cut_off_from(OPERATOR_IP))
        db.until(lambda: "HTTP communication issue" in db.status("phase"), "reckon to miss them all")
        time.sleep(10)
        writer.wait_for_more(20)
    check_nothing_lost(db, writer)
    assert (db.status("targetPrimary"), db.status("targetPrimaryTimestamp"), identities(db)) == (primary, since, before)


@pytest.mark.parametrize("connections", ["120", "110"], ids=["raised", "lowered"])
def test_a_restart_only_parameter_rolls(db, site, connections):
    primary = db.status("currentPrimary")
    with Writer(db) as writer, site.killing_reckon():
        db.change({"postgresql": {"parameters": {"max_connections": connections}}})
        names = list(db.pods())
        db.until(
            lambda: all(name in db.pods() and db.sql("show max_connections", name) == [connections] for name in names),
            "it",
        )
        db.wait_until_healthy()
    check_nothing_lost(db, writer)
    assert db.status("currentPrimary") == primary


@pytest.mark.parametrize(("method", "minor"), [("restart", 2), ("switchover", 3)])
def test_a_new_image_rolls(db, site, method, minor):
    primary, image = db.status("currentPrimary"), f"registry.example/postgresql:{site.image.major}.{minor}"
    with Writer(db) as writer, site.killing_reckon():
        db.change({"imageName": image, "primaryUpdateMethod": method})
        db.until(lambda: [p["spec"]["containers"][0]["image"] for p in db.pods().values()] == [image] * 3, "new Pods")
        db.wait_until_healthy()
    db.change({"primaryUpdateMethod": "restart"})
    check_nothing_lost(db, writer)
    assert (db.status("currentPrimary") == primary) == (method == "restart")


def test_three_to_two_to_three(db, site):
    def claims():
        return {name_of(claim): uid(claim) for claim in db.api.items(CLAIMS, NAMESPACE, "cnpg.io/cluster=db")}

    before, last = claims(), db.standbys()[-1]
    with Writer(db) as writer, site.killing_reckon():
        db.change({"instances": 2})
        db.wait_until_healthy()
        db.until(lambda: set(claims()) == set(before) - {last}, "one volume to go")
        db.change({"instances": 3})
        db.wait_until_healthy()
    check_nothing_lost(db, writer)
    assert [name for name, new in claims().items() if new != before[name]] == [last]


def test_a_lost_ca_is_replaced_and_the_instances_load_the_new_certificates(db, site):
    def authority():
        return db.api.get(ref(SECRETS, NAMESPACE, "db-ca"), "/data/ca.crt")

    primary, old, root = db.status("currentPrimary"), authority(), site.reckon.folder / "ca.crt"
    db.api.delete(ref(SECRETS, NAMESPACE, "db-ca"))
    root.write_bytes(base64.b64decode(db.until(lambda: (new := authority()) != old and new, "a new CA")))
    options = f"sslmode=verify-ca sslrootcert={root}"
    db.until(lambda: all(db.sql("select 1", name, options) for name in db.pods()), "certificates from the new CA")
    db.wait_until_healthy()
    db.check_replication()
    assert db.status("currentPrimary") == primary


def test_the_superuser_can_log_in_only_while_enabled(db):
    secret = ref(SECRETS, NAMESPACE, "db-superuser")
    db.change({"enableSuperuserAccess": True})
    options = f"user=postgres password={base64.b64decode(db.api.wait_for(secret)['data']['password']).decode()}"
    assert db.until(lambda: db.sql("select current_user", options=options), "a login") == ["postgres"]
    db.change({"enableSuperuserAccess": False})
    db.api.wait_until_gone(secret)

    def is_refused():
        try:
            return not db.sql("select 1", options=options)
        except AssertionError as error:
            return "authentication failed" in str(error)

    db.until(is_refused, "the login to be refused")


def test_a_client_connects_through_the_pooler(db, site):
    with site.killing_reckon():
        pooler = db.api.create(
            manifest(
                "Pooler",
                "pool",
                {"cluster": {"name": "db"}, "type": "rw", "instances": 1, "pgbouncer": {"poolMode": "session"}},
            )
        )
        query = "select current_user, pg_is_in_recovery()"
        assert db.until(lambda: db.sql(query, "pool", "dbname=postgres"), "a query through PgBouncer") == ["app|f"]
    db.api.wait_for(pooler, {"/status/phase": "active", "/status/instances": 1})


@pytest.mark.parametrize(("online", "target"), [(True, "primary"), (True, "prefer-standby"), (False, "prefer-standby")])
def test_a_scheduled_snapshot_restores_with_its_rows(db, site, online, target):
    name = f"{'hot' if online else 'cold'}-{target}"
    db.check_replication()
    rows = db.rows()

    def finished_backup():
        backups = db.api.items((VERSION, "Backup"), NAMESPACE, f"cnpg.io/scheduled-backup={name}")
        return next((b for b in backups if b.get("status", {}).get("phase") in ("completed", "failed")), None)

    with site.killing_reckon():
        with Writer(db):
            spec = {"cluster": {"name": "db"}, "method": "volumeSnapshot", "online": online, "target": target}
            second = (time.gmtime().tm_sec + 5) % 60
            schedule = db.api.create(manifest("ScheduledBackup", name, {**spec, "schedule": f"{second} * * * * *"}))
            backup = db.until(finished_backup, "a Backup")
            db.api.delete(schedule)
        assert backup["status"]["phase"] == "completed", backup["status"]
        assert backup["status"]["online"] == online and backup["status"]["endLSN"]
        snapshot = db.api.get(ref(SNAPSHOTS, NAMESPACE, name_of(backup)))
        assert ("shut down" in snapshot["metadata"]["annotations"]["cnpg.io/pgControldata"]) == (not online)
        db.wait_until_healthy()
        later = db.insert()

        source = {"apiGroup": "snapshot.storage.k8s.io", "kind": "VolumeSnapshot", "name": name_of(backup)}
        recovery = {"bootstrap": {"recovery": {"volumeSnapshots": {"storage": source}}}}
        copy = site.database(f"from-{name}", {"instances": 1, **recovery})
        copy.wait_until_healthy()
    restored = copy.until(copy.rows, "the restored rows")
    assert rows <= restored and later not in restored
    copy.insert()

    db.api.delete(copy.cluster)
    for pod in copy.pods().values():
        db.api.delete(pod)
