"""The two ways to a WAL archive, and a Cluster's past to restore from it."""

from dataclasses import dataclass

from harness import Json
from postgres.database import Database
from postgres.object_store import ObjectStore


@dataclass(frozen=True)
class Archive:
    store: ObjectStore
    cluster_spec: Json  # What makes a Cluster archive.
    backup_spec: Json
    plugin: Json | None = None

    @classmethod
    def built_in(cls, store: ObjectStore) -> "Archive":
        snapshots = {"onlineConfiguration": {"immediateCheckpoint": True}}
        return cls(store, {"backup": {"barmanObjectStore": store.configuration, "volumeSnapshot": snapshots}}, {})

    def recovery(self, origin: str, **fields: object) -> Json:
        """The spec of a Cluster that starts from what the Cluster `origin` archived."""
        source: Json = {"barmanObjectStore": self.store.configuration}
        if self.plugin:
            source = {"plugin": self.plugin | {"parameters": self.plugin["parameters"] | {"serverName": origin}}}
        return {
            "bootstrap": {"recovery": {"source": origin, **fields}},
            "externalClusters": [{"name": origin, **source}],
        }

    def holds(self, db: Database, segment: str) -> bool:
        return f"{segment}.gz" in self.store.names_in(f"{db.name}/wals/{segment[:16]}")

    def flush(self, db: Database) -> None:
        """Returns once all that was committed is in the store."""
        db.superuser_sql("select pg_create_restore_point('flush')")  # An empty segment would not be switched.
        (last,) = db.superuser_sql("select pg_walfile_name(pg_switch_wal())")
        db.until(lambda: self.holds(db, last), f"{last} in the archive")


@dataclass(frozen=True)
class Moment:
    target: Json  # As a recoveryTarget.
    rows: set[int]


def drop_orders(db: Database) -> dict[str, Moment]:
    """Before that come three moments, by the kind of their target. Each has one more row than the one before."""
    marks = {
        "time": ("targetTime", """to_char(clock_timestamp() at time zone 'UTC', 'YYYY-MM-DD HH24:MI:SS.US+00')"""),
        "lsn": ("targetLSN", "pg_create_restore_point('a record that is no commit')"),
        "name": ("targetName", "'before the drop' from pg_create_restore_point('before the drop')"),
    }
    moments = {}
    for kind, (field, expression) in marks.items():
        db.insert()
        moments[kind] = Moment({field: db.superuser_sql(f"select {expression}")[0]}, db.rows())
    db.insert()
    db.sql("drop table orders")
    return moments


def fail_over_with_unarchived_wal(db: Database, archive: Archive) -> set[int]:
    """Only the old primary can archive its last segments. Returns the rows, once they should all be in the archive."""
    old = db.status("currentPrimary")
    primary = db.runner.pod(old)
    with archive.store.down():
        for _ in range(2):
            db.insert()
            (segment,) = db.superuser_sql("select pg_walfile_name(pg_switch_wal())")
        db.check_replication()
        before = db.rows()
        primary.held = True
        primary.container.kill()
    db.wait_for_new_primary(old)
    after = db.insert()
    assert not archive.holds(db, segment)
    primary.held = False
    db.wait_until_healthy()
    db.check_replication()
    archive.flush(db)
    rows = db.rows()
    assert before | {after} <= rows
    return rows


def check_restored(copy: Database, rows: set[int]) -> None:
    """It holds just these rows, and takes writes."""
    copy.wait_until_healthy()
    assert copy.until(copy.rows, "the restored rows") == rows
    assert copy.insert() not in rows
