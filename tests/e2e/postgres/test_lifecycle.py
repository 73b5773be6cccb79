"""How a Cluster begins from other data, changes its major version, and ends."""

import pytest

from postgres.archive import check_restored
from postgres.database import NAMESPACE, SCHEMA, WITH_ORDERS, manifest
from postgres.objects import uid

pytestmark = pytest.mark.postgres


def test_initdb_runs_sql_from_a_config_map_and_imports_a_database(site, new_database):
    metadata, data = {"namespace": NAMESPACE, "name": "files"}, {"schema.sql": ";".join(SCHEMA)}
    site.api.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})
    files = {"configMapRefs": [{"name": "files", "key": "schema.sql"}]}
    source = new_database("legacy", {"bootstrap": {"initdb": {"postInitApplicationSQLRefs": files}}})
    source.wait_until_healthy()
    rows = {source.insert(), source.insert()}

    external = {
        "name": "legacy",
        "connectionParameters": {"host": "legacy-rw", "user": "app", "dbname": "app"},
        "password": {"name": "legacy-app", "key": "password"},
    }
    imported = {"type": "microservice", "databases": ["app"], "source": {"externalCluster": "legacy"}}
    spec = {
        "bootstrap": {"initdb": {"import": imported, "walSegmentSize": 4}},
        "externalClusters": [external],
        "projectedVolumeTemplate": {"sources": [{"configMap": {"name": "files"}}]},
        "env": [{"name": "ADDRESS", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}],
    }
    with site.killing_reckon():
        db = new_database("imported", spec)
        check_restored(db, rows)
    assert db.sql("show wal_segment_size") == ["4MB"]
    assert db.run("cat", "/projected/schema.sql") == [data["schema.sql"]]
    assert db.run("printenv", "ADDRESS") == [db.pods()["imported-1"]["status"]["podIP"]]


def test_a_major_upgrade_keeps_the_rows_and_clones_the_standby_again(site, new_database, newer_image):
    db = new_database("aging", WITH_ORDERS | {"instances": 2})
    db.wait_until_healthy()
    db.check_replication()
    rows, volumes = db.rows(), {name: uid(claim) for name, claim in db.claims().items()}
    major = int(newer_image.rpartition(":")[2].split(".")[0])
    assert major > int(site.image.major)
    with site.killing_reckon():
        db.change({"imageName": newer_image})
        db.until(lambda: db.status("pgDataImageInfo/majorVersion") == major, "the upgrade")
        check_restored(db, rows)
    db.check_replication()
    assert {int(db.sql("show server_version_num", name)[0]) // 10_000 for name in db.pods()} == {major}
    assert set(volumes.values()) & set(map(uid, db.claims().values())) == {volumes["aging-1"]}


def test_databases_and_publications_can_be_deleted_after_their_cluster(site, new_database):
    db = new_database("ending", {})
    db.wait_until_healthy()
    cluster = {"cluster": {"name": "ending"}}
    publication = {"name": "everything", "dbname": "app", "target": {"allTables": True}}
    objects = [
        db.api.create(manifest("Database", "reports", cluster | {"name": "reports", "owner": "app"})),
        db.api.create(manifest("Publication", "everything", cluster | publication)),
    ]
    db.until(lambda: all(db.api.get(obj, "/status/applied") for obj in objects), "both to be applied")
    assert db.sql("select current_database()", options="dbname=reports") == ["reports"]
    assert all(db.api.get(obj, "/metadata/finalizers") for obj in objects)

    site.reckon.kill_all()  # It must not need to see the deletion.
    db.delete()
    site.start_reckon()
    for obj in objects:
        db.api.delete(obj)
    db.until(lambda: not any(map(db.api.get, objects)), "both to go")
