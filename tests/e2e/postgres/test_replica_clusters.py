"""Clusters that stream from another Cluster."""

import pytest

from postgres.database import WITH_ORDERS

pytestmark = pytest.mark.postgres


def rows_in(db, instance=""):
    """Not as `app`, whose password is the source's while it is a replica."""
    return set(map(int, db.superuser_sql("select id from orders", instance)))


def check_follows(replica, source):
    replica.wait_until_healthy()
    source.insert()
    rows = source.rows()
    replica.until(lambda: all(rows_in(replica, name) == rows for name in replica.pods()), "the source's rows")
    assert replica.superuser_sql("select pg_is_in_recovery()") == ["t"]
    return rows


def cloned_from(source):
    return {"bootstrap": {"pg_basebackup": {"source": source.name}}, "externalClusters": [source.as_external_cluster()]}


def test_a_replica_cluster_follows_across_its_own_failover_and_is_promoted(site, new_database):
    source = new_database("source", WITH_ORDERS)
    source.wait_until_healthy()
    with site.killing_reckon():
        spec = cloned_from(source) | {"instances": 2, "replica": {"enabled": True, "source": "source"}}
        replica = new_database("replica", spec)
        check_follows(replica, source)

        old = replica.status("currentPrimary")
        designated = site.runner.pod(old)
        designated.held = True
        designated.container.kill()
        replica.wait_for_new_primary(old)
        designated.held = False
        rows = check_follows(replica, source)

        replica.change({"replica": {"enabled": False}})
        own = replica.insert()
        replica.wait_until_healthy()
    assert replica.rows() == rows | {own}
    assert source.rows() == rows
    replica.check_replication()


def test_a_demoted_cluster_hands_over_with_its_token_and_follows(site, new_database):
    east = new_database("east", WITH_ORDERS)
    east.wait_until_healthy()
    with site.killing_reckon():
        west = new_database("west", cloned_from(east) | {"replica": {"enabled": True, "source": "east"}})
        check_follows(west, east)
        both = {"externalClusters": [east.as_external_cluster(), west.as_external_cluster()]}
        west.change(both | {"replica": {"enabled": None, "primary": "east"}})
        rows = check_follows(west, east)

        east.change(both | {"replica": {"primary": "west", "source": "west"}})
        token = east.until(lambda: east.status("demotionToken"), "the demotion token")
        west.change({"replica": {"primary": "west", "promotionToken": token}})
        west.until(lambda: west.status("lastPromotionToken") == token, "the token to be used")
        assert rows < check_follows(east, west)
