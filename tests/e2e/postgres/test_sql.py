"""What must hold of the data, checked with SQL. CI runs the tests of bootstrap and failover."""

import base64
import contextlib
import json
import re
import signal
import time
import urllib.request

import pytest

from harness.api import ref
from postgres.database import BACKUPS, NAMESPACE, SCHEMA, Database, Writer, cluster_manifest, manifest
from postgres.network import OPERATOR_IP
from postgres.objects import NODES, SECRETS, SNAPSHOTS, name_of, snapshot_reference, uid
from postgres.upstream import with_upstream_defaults

pytestmark = pytest.mark.postgres

# The dollar quotes must survive the kubelet's expansion, and the quotes the instance manager's splitting.
NOTE = "alter table orders add note text default $$it's$$"


@pytest.fixture(scope="module")
def first_database(site, tmp_path_factory):
    """It is stored as a stock CloudNativePG would store it."""
    spec = {
        "instances": 3,
        "bootstrap": {"initdb": {"dataChecksums": True, "postInitApplicationSQL": [*SCHEMA, NOTE]}},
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
    site.check()


def identities(db):
    """Changes if a Pod is replaced or its container restarts."""
    return {name: pod["status"]["containerStatuses"][0]["containerID"] for name, pod in db.pods().items()}


def switch_over(db, target):
    stamp = time.strftime("%Y-%m-%dT%H:%M:%S.000000Z", time.gmtime())
    request = {"targetPrimary": target, "targetPrimaryTimestamp": stamp, "phase": "Switchover in progress"}
    db.api.patch_status(db.cluster, request)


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


def test_bootstrap_with_upstreams_defaults_serves_custom_queries(db):
    default = {"name": "cnpg-default-monitoring", "key": "queries"}
    assert db.api.get(db.cluster, "/spec/monitoring/customQueriesConfigMap") == [default]
    assert db.api.get(db.cluster, "/metadata/generation") == 1, "reckon wanted a default that upstream does not give"

    def queries(name, number):
        metric = {"n": {"usage": "GAUGE", "description": "A constant"}}
        return {"queries": json.dumps({name: {"query": f"select {number} as n", "metrics": [metric]}})}

    def serves(*lines):
        address = db.pods()[db.status("currentPrimary")]["status"]["podIP"]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{address}:9187/metrics", timeout=30) as reply:
            return set(lines) <= set(reply.read().decode().splitlines())

    def create(kind, name, **content):
        metadata = {"namespace": NAMESPACE, "name": name}
        return db.api.create({"apiVersion": "v1", "kind": kind, "metadata": metadata, **content})

    config_map = create("ConfigMap", default["name"], data=queries("open", 1))
    create("Secret", "private", stringData=queries("private", 2))
    db.change({"monitoring": {"customQueriesSecret": [{"name": "private", "key": "queries"}]}})
    db.until(lambda: serves("cnpg_open_n 1", "cnpg_private_n 2"), "both metrics")
    db.api.patch(config_map, {"data": queries("edited", 3)})
    db.until(lambda: serves("cnpg_edited_n 3"), "the edited query's metric")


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
            assert db.wait_for_new_primary(old) == ahead
        writer.wait_for_more(20)
        primary.held = False
    check_nothing_lost(db, writer)
    assert db.sql("select pg_is_in_recovery()", old) == ["t"]

    # The undisturbed run's bundle is what deploy/examples/incidents/postgres-failover.reckon is a copy of.
    bundle = site.reckon.folder / f"failover-{'killed' if killed else 'undisturbed'}.reckon"
    site.reckon("export", site.reckon.data_dir, "--from", str(began), "--out", bundle)
    # A rolling update goes by the Pods' env and commands, which are masked unless they are kept.
    masked = site.reckon.json("replay", bundle)
    assert masked["diverged"] == 0 and masked["unverifiable"] < masked["decisions"] / 2, masked
    kept = ("--keep-env", "--keep-commands", "--keep-configmaps")
    site.reckon("export", site.reckon.data_dir, "--from", str(began), *kept, "--out", bundle.with_stem("kept"))
    site.reckon.check_replay(bundle.with_stem("kept"))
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
    site.restart_reckon()
    time.sleep(15)
    ours = [event for event in site.plane.requests(mark) if event.get("userAgent", "").startswith("reckon")]
    assert ours and [event["requestURI"] for event in ours if event["verb"] not in ("get", "list", "watch")] == []


def test_a_deleted_primary_fails_over_and_comes_back(db, site):
    old = db.status("currentPrimary")
    with Writer(db) as writer, site.killing_reckon():
        db.api.delete(db.pods()[old])
        db.wait_for_new_primary(old)
        writer.wait_for_more(20)
        db.wait_until_healthy()
    check_nothing_lost(db, writer)


def test_a_refused_field_stops_no_failover(db, site):
    old = db.status("currentPrimary")
    db.annotate("cnpg.io/podPatch", json.dumps([{"op": "add", "path": "/spec/hostIPC", "value": False}]))
    db.until(lambda: db.status("phase") == "Invalid cluster definition", "the refusal")
    with Writer(db) as writer, site.killing_reckon():
        db.api.delete(db.pods()[old])
        db.wait_for_new_primary(old)
        writer.wait_for_more(20)
        db.until(lambda: f"no Pod is made for {old}" in db.status("phaseReason"), "the lost Pod to be named")
    db.annotate("cnpg.io/podPatch", None)
    check_nothing_lost(db, writer)


def test_the_quorum_is_the_one_that_the_primary_ran_with(db, site):
    def set_number(number):
        db.change({"postgresql": {"synchronous": {"number": number}}})

    def wait_for_quorum(number):
        message = "conditions/[type=SynchronousQuorum]/message"
        db.until(lambda: json.loads(db.status(message))["number"] == number, f"a quorum of {number}")

    set_number(2)
    wait_for_quorum(2)
    assert db.sql("show synchronous_standby_names")[0].startswith("ANY 2")
    set_number(1)
    wait_for_quorum(1)

    primary = db.status("currentPrimary")
    lost = [site.runner.pod(name) for name in (db.standbys()[0], primary)]
    for pod in lost:
        pod.held = True
        pod.container.kill()
    db.until(lambda: "no failover" in (db.status("phaseReason") or ""), "the failover to be held back")
    with site.killing_reckon():
        set_number(2)
        time.sleep(15)
        assert db.status("targetPrimary") == primary
        set_number(1)
        for pod in lost:
            pod.held = False
        db.wait_until_healthy()
    db.check_replication()


def test_a_standby_that_does_not_stream_is_neither_backed_up_nor_promoted(db, site):
    stale, streaming = db.standbys()
    with Writer(db) as writer, site.runner.pod(stale).sandbox.cut_off_from(site.runner.service_ip("db-rw")):
        db.until(lambda: db.status("conditions/[type=StandbysStreaming]/message") == stale, "reckon to notice")
        backup = db.api.create(manifest("Backup", "fresh", {"cluster": {"name": "db"}, "method": "volumeSnapshot"}))
        db.until(lambda: db.api.get(backup, "/status/phase") == "completed", "the Backup")
        assert db.api.get(backup, "/status/instanceID/podName") == streaming

        # No webhook is served here, so the instance managers see the request too.
        switch_over(db, stale)
        db.until(lambda: db.status("conditions/[type=SwitchoverRefused]"), "the refusal")
        time.sleep(30)
        writer.wait_for_more(20)
        assert db.status("currentPrimary") != stale
    check_nothing_lost(db, writer)
    assert not db.status("conditions/[type=StandbysDiverged]")


def test_a_refused_standby_that_promotes_itself_is_cloned_again(db, site):
    stale, streaming = db.standbys()
    volume = ref(("v1", "PersistentVolumeClaim"), db.cluster["metadata"]["namespace"], stale)
    before, operator = db.api.get(volume, "/metadata/uid"), site.reckon.operators[-1].process
    with Writer(db) as writer, site.runner.pod(stale).sandbox.cut_off_from(site.runner.service_ip("db-rw")):
        db.until(lambda: db.status("conditions/[type=StandbysStreaming]/message") == stale, "reckon to notice")
        writer.wait_for_more(20)
        # reckon is slow to refuse, and the other standby cannot take the primary's Lease first.
        with site.runner.pod(streaming).container.frozen():
            operator.send_signal(signal.SIGSTOP)
            try:
                switch_over(db, stale)
                time.sleep(0.5)
            finally:
                operator.send_signal(signal.SIGCONT)
            db.until(lambda: db.status("conditions/[type=StandbysDiverged]/message") == stale, "it to promote itself")
        db.until(lambda: db.api.get(volume, "/metadata/uid") != before, "its volume to go")
        writer.wait_for_more(20)
    check_nothing_lost(db, writer)


def test_a_fenced_primary_hands_over_once_its_pod_is_deleted(db):
    old, target = db.status("currentPrimary"), db.standbys()[0]
    db.api.patch(db.cluster, {"metadata": {"annotations": {"cnpg.io/fencedInstances": json.dumps([old])}}})
    db.until(lambda: old not in db.status("instancesStatus/healthy"), "the primary to stop")
    switch_over(db, target)
    db.api.delete(db.pods()[old])
    assert db.wait_for_new_primary(old) == target
    db.api.patch(db.cluster, {"metadata": {"annotations": {"cnpg.io/fencedInstances": None}}})
    db.wait_until_healthy()
    db.check_replication()


def test_switchover(db, site):
    old, target = db.status("currentPrimary"), db.standbys()[0]
    with Writer(db) as writer, site.killing_reckon():
        switch_over(db, target)
        assert db.wait_for_new_primary(old) == target
        writer.wait_for_more(20)
    check_nothing_lost(db, writer)
    assert db.status("currentPrimary") == target


def test_the_primary_leaves_a_drained_node(db, site):
    old = db.status("currentPrimary")
    node = ref(NODES, name=db.pods()[old]["spec"]["nodeName"])
    with Writer(db) as writer, site.killing_reckon():
        db.api.patch(node, {"spec": {"unschedulable": True}})
        db.wait_for_new_primary(old)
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
        return {name: uid(claim) for name, claim in db.claims().items()}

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
        backups = db.api.items(BACKUPS, NAMESPACE, f"cnpg.io/scheduled-backup={name}")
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

        source = snapshot_reference(name_of(backup))
        recovery = {"bootstrap": {"recovery": {"volumeSnapshots": {"storage": source}}}}
        copy = site.database(f"from-{name}", recovery)
        copy.wait_until_healthy()
    restored = copy.until(copy.rows, "the restored rows")
    assert rows <= restored and later not in restored
    copy.insert()
    copy.delete()
