"""Volumes for WAL and tablespaces, and volumes that outlive their Pods or their Cluster."""

import pytest

from harness.api import ref
from postgres.archive import check_restored
from postgres.database import NAMESPACE, WITH_ORDERS
from postgres.objects import PODS, SECRETS, owner_of, snapshot_reference, uid

pytestmark = pytest.mark.postgres

MORE_VOLUMES = {"walStorage": {"size": "1Gi"}, "tablespaces": [{"name": "cold_data", "storage": {"size": "1Gi"}}]}
DATA = "/var/lib/postgresql/data/pgdata"


def volumes_of(db):
    return {name: uid(claim) for name, claim in db.claims().items()}


def move_orders_to_the_tablespace(db):
    db.until(lambda: db.status("tablespacesStatus/0/state") == "reconciled", "the tablespace")
    db.wait_until_healthy()
    db.until(lambda: db.sql("alter table orders set tablespace cold_data; select 1"), "the table to move")


def check_volumes_are_used(db):
    suffixes = ("", "-wal", "-tbs-cold-data")
    assert set(db.claims()) == {name + suffix for name in db.pods() for suffix in suffixes}
    for name in db.pods():
        (table,) = db.superuser_sql("select pg_relation_filepath('orders')", name)
        wal, file = db.run("realpath", "-e", f"{DATA}/pg_wal", f"{DATA}/{table}", instance=name)
        assert wal == "/var/lib/postgresql/wal/pg_wal"
        assert file.startswith("/var/lib/postgresql/tablespaces/cold_data/")


def test_wal_and_tablespace_volumes_are_replicated_and_outlast_hibernation(site, new_database):
    with site.killing_reckon():
        db = new_database("spread", WITH_ORDERS | MORE_VOLUMES | {"instances": 2})
        move_orders_to_the_tablespace(db)
        db.check_replication()
        check_volumes_are_used(db)
        rows, volumes, primary = db.rows(), volumes_of(db), db.status("currentPrimary")

        db.annotate("cnpg.io/hibernation", "on")
        db.until(lambda: db.condition("cnpg.io/hibernation") == "True", "hibernation")
        site.restart_reckon()
        assert db.pods() == {}
        db.annotate("cnpg.io/hibernation", "off")
        check_restored(db, rows)
    assert (volumes_of(db), db.status("currentPrimary")) == (volumes, primary)
    assert db.condition("cnpg.io/hibernation") is None
    db.check_replication()


def test_volumes_added_to_a_running_cluster_are_used_backed_up_and_restored(site, new_database):
    with site.killing_reckon():
        db = new_database("growing", WITH_ORDERS | {"backup": {"volumeSnapshot": {"online": False}}})
        db.wait_until_healthy()
        row = db.insert()
        db.change(MORE_VOLUMES)
        move_orders_to_the_tablespace(db)
        check_volumes_are_used(db)

        backup = db.back_up("all", {"method": "volumeSnapshot"})
        taken = {e["type"]: snapshot_reference(e["name"]) for e in backup["status"]["snapshotBackupStatus"]["elements"]}
        db.insert()
        db.delete()
        snapshots = {"storage": taken["PG_DATA"], "walStorage": taken["PG_WAL"]}
        snapshots["tablespaceStorage"] = {"cold_data": taken["PG_TABLESPACE"]}
        copy = new_database("grown", MORE_VOLUMES | {"bootstrap": {"recovery": {"volumeSnapshots": snapshots}}})
        check_restored(copy, {row})
    check_volumes_are_used(copy)


def test_volumes_without_their_owner_are_adopted(site, new_database):
    spec = WITH_ORDERS | {"instances": 2, "walStorage": {"size": "1Gi"}}
    db = new_database("found", spec)
    db.wait_until_healthy()
    # The second becomes the primary, so that only the volumes tell which it was.
    db.api.delete(db.pods()["found-1"])
    db.wait_for_new_primary("found-1")
    db.wait_until_healthy()
    db.check_replication()
    rows, volumes = db.rows(), volumes_of(db)

    site.reckon.kill_all()
    for claim in db.claims().values():
        db.api.patch(claim, {"metadata": {"ownerReferences": None}})
    db.delete()
    db.until(lambda: not db.api.items(PODS, NAMESPACE, "cnpg.io/cluster=found"), "its Pods to go")
    db.until(lambda: not db.api.get(ref(SECRETS, NAMESPACE, "found-ca")), "its Secrets to go")
    site.start_reckon()

    with site.killing_reckon():
        again = new_database("found", spec)
        check_restored(again, rows)
    assert (volumes_of(again), again.status("currentPrimary")) == (volumes, "found-2")
    assert {owner_of(claim).get("uid") for claim in again.claims().values()} == {uid(again.cluster)}
    again.check_replication()
