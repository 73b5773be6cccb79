"""Backups and WAL in an object store, through the real Barman Cloud plugin."""

import pytest

from postgres.archive import check_restored, drop_orders, fail_over_with_unarchived_wal
from postgres.barman_plugin import NAME, SIDECAR_IMAGE
from postgres.database import BACKUPS, NAMESPACE, WITH_ORDERS, manifest

pytestmark = pytest.mark.postgres


def test_the_plugin_brings_a_dropped_table_back(site, new_database, barman_plugin):
    with site.killing_reckon():
        db = new_database("origin", WITH_ORDERS | barman_plugin.cluster_spec)
        db.wait_until_healthy()
        assert db.pods()["origin-1"]["spec"]["initContainers"][-1]["image"] == SIDECAR_IMAGE
        assert db.status(f"pluginStatus/[name={NAME}]/version") == "0.15.0"
        spec = {"cluster": {"name": "origin"}, "schedule": "0 0 0 1 1 *", "immediate": True}
        db.api.create(manifest("ScheduledBackup", "yearly", spec | barman_plugin.backup_spec))
        (backup,) = db.until(lambda: db.api.items(BACKUPS, NAMESPACE, "cnpg.io/scheduled-backup=yearly"), "a Backup")
        status = db.finished(backup)["status"]
        assert status["phase"] == "completed", status
        moment = drop_orders(db)["time"]
        barman_plugin.flush(db)
        assert barman_plugin.store.names_in("origin/base") == [status["backupId"]]
        db.delete()
        check_restored(
            new_database("copy", barman_plugin.recovery("origin", recoveryTarget=moment.target)), moment.rows
        )


def test_the_plugins_archive_has_no_hole_across_a_failover(site, new_database, barman_plugin):
    with site.killing_reckon():
        db = new_database("pair", WITH_ORDERS | barman_plugin.cluster_spec | {"instances": 2})
        db.wait_until_healthy()
        db.back_up("base", barman_plugin.backup_spec)
        rows = fail_over_with_unarchived_wal(db, barman_plugin)
        db.delete()
        check_restored(new_database("across", barman_plugin.recovery("pair")), rows)
