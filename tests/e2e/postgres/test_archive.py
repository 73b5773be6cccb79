"""Backups and WAL in an object store, through `barmanObjectStore`. CI runs one restore to a point in time."""

import re
import time

import pytest

from postgres.archive import Archive, check_restored, drop_orders, fail_over_with_unarchived_wal
from postgres.database import BACKUPS, NAMESPACE, WITH_ORDERS, manifest
from postgres.objects import name_of, snapshot_reference

pytestmark = pytest.mark.postgres


@pytest.fixture(scope="module")
def archive(object_store):
    return Archive.built_in(object_store)


@pytest.fixture(scope="module")
def moments(site, archive):
    """The Cluster `origin` had the Backups `base` and `snapshot`, dropped its table, and is gone."""
    with site.killing_reckon():
        db = site.database("origin", WITH_ORDERS | archive.cluster_spec)
        db.wait_until_healthy()
        db.insert()
        db.back_up("base", {})
        db.back_up("snapshot", {"method": "volumeSnapshot"})
    found = drop_orders(db)
    archive.flush(db)
    assert archive.store.names_in("origin/base") == [site.api.get(manifest("Backup", "base", {}), "/status/backupId")]
    db.delete()
    return found


@pytest.mark.parametrize(
    ("start", "to"), [("backup", "time"), ("store", "lsn"), ("store", "name"), ("snapshot", "time")]
)
def test_a_dropped_table_comes_back(site, new_database, archive, moments, start, to):
    target = moments[to].target
    if to == "name":  # Nothing tells which backups came before a name.
        target = target | {"backupID": archive.store.names_in("origin/base")[0]}
    spec = {
        "backup": {"bootstrap": {"recovery": {"backup": {"name": "base"}, "recoveryTarget": target}}},
        "store": archive.recovery("origin", recoveryTarget=target),
        "snapshot": archive.recovery(
            "origin", recoveryTarget=target, volumeSnapshots={"storage": snapshot_reference("snapshot")}
        ),
    }
    with site.killing_reckon():
        check_restored(new_database(f"{start}-{to}", spec[start]), moments[to].rows)


def test_the_archive_has_no_hole_across_a_failover(site, new_database, archive):
    with site.killing_reckon():
        db = new_database("pair", WITH_ORDERS | archive.cluster_spec | {"instances": 2})
        db.wait_until_healthy()
        assert db.back_up("from-standby", {})["status"]["instanceID"]["podName"] == db.standbys()[0]
        rows = fail_over_with_unarchived_wal(db, archive)
        db.delete()
        copy = new_database("across", archive.recovery("pair"))
        check_restored(copy, rows)
    assert copy.superuser_sql("select left(pg_walfile_name(pg_current_wal_lsn()), 8)") == ["00000003"]


def test_a_broken_archive_shows_in_the_condition_and_the_metric(site, new_database, archive):
    def wait_until_shown(working):
        db.until(lambda: db.condition("ContinuousArchiving") == str(working), "the condition")
        db.until(lambda: site.gauge("reckon_postgres_archiving", db.name) == [working], "the metric")

    db = new_database("broken", WITH_ORDERS | archive.cluster_spec)
    db.wait_until_healthy()
    archive.flush(db)
    wait_until_shown(True)
    with archive.store.down():
        db.insert()
        db.superuser_sql("select pg_switch_wal()")
        wait_until_shown(False)
        site.restart_reckon()
        wait_until_shown(False)
    archive.flush(db)
    wait_until_shown(True)


def test_a_schedule_backs_up_and_retention_deletes_what_is_too_old(site, new_database, archive):
    def age(backup, year):
        path = f"kept/base/{backup['status']['backupId']}/backup.info"
        text, count = re.subn(r"(?m)^((?:begin|end)_time=)\d{4}-\d\d-\d\d", rf"\g<1>{year}-01-01", store.read(path))
        assert count == 2
        store.write(path, text)

    store = archive.store
    with site.killing_reckon():
        db = new_database("kept", {"backup": archive.cluster_spec["backup"] | {"retentionPolicy": "7d"}})
        db.wait_until_healthy()
        # The last backup before the window is needed to reach the window's start.
        obsolete, needed = db.back_up("obsolete", {}), db.back_up("needed", {})
        age(obsolete, 2001)
        age(needed, 2002)
        soon = time.gmtime(time.time() + 15)
        spec = {"cluster": {"name": "kept"}, "schedule": f"{soon.tm_sec} {soon.tm_min} * * * *"}
        db.api.create(manifest("ScheduledBackup", "hourly", spec))
        (scheduled,) = db.until(lambda: db.api.items(BACKUPS, NAMESPACE, "cnpg.io/scheduled-backup=hourly"), "a Backup")
        scheduled = db.finished(scheduled)
    assert scheduled["status"]["phase"] == "completed", scheduled["status"]
    db.until(lambda: not db.api.get(obsolete), "the obsolete Backup to go")
    left = [needed, scheduled]
    assert store.names_in("kept/base") == [backup["status"]["backupId"] for backup in left]
    ours = [backup for backup in db.api.items(BACKUPS, NAMESPACE) if backup["spec"]["cluster"]["name"] == "kept"]
    assert set(map(name_of, ours)) == set(map(name_of, left))
    db.until(lambda: (db.status("firstRecoverabilityPoint") or "").startswith("2002-"), "the recoverability point")
    assert db.condition("LastBackupSucceeded") == "True"
