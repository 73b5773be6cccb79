"""Seeded kills and partitions, under clients that try every instance."""

import contextlib
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from postgres.database import SCHEMA
from postgres.faults import Fault, faults_of, inflicted
from postgres.ledger import Ledger, rival_writes
from postgres.network import Sandbox

pytestmark = pytest.mark.postgres

RUNS = int(os.environ.get("RECKON_POSTGRES_SEEDS", "3"))
FIRST_SEED = int(os.environ.get("RECKON_POSTGRES_FIRST_SEED") or random.randrange(10**6))
RUNS_PER_CLUSTER = 17  # A run mostly waits, so several Clusters share the seeds.
LONGEST_FAULT_SECONDS = 20  # Some faults rightly cause no failover.


def three_instances(**postgresql):
    # Small WAL files, since pg_rewind copies them all.
    parameters = {"shared_buffers": "16MB", "wal_keep_size": "32MB", "min_wal_size": "4MB"}
    return {
        "instances": 3,
        "bootstrap": {"initdb": {"walSegmentSize": 1, "postInitApplicationSQL": SCHEMA}},
        "primaryLease": {"leaseDurationSeconds": 4, "renewDeadlineSeconds": 3, "retryPeriodSeconds": 1},
        "postgresql": {"parameters": parameters, **postgresql},
    }


@pytest.fixture(scope="module")
def clients(site):
    with contextlib.closing(Sandbox(0)) as sandbox:
        yield sandbox


def suffer(site, db, ledger, faults):
    """Heals once a new primary has taken writes for a while. Returns whether there was one by then."""
    ledger.wait_for_more(5)
    timeline = ledger.timeline()
    with contextlib.ExitStack() as healing:
        for fault in faults:
            time.sleep(fault.after_seconds)
            healing.enter_context(inflicted(fault, site, db))
        deadline = time.monotonic() + LONGEST_FAULT_SECONDS
        while ledger.timeline() == timeline and time.monotonic() < deadline:
            time.sleep(0.2)
        time.sleep(1)
    ledger.wait_for_more(5)
    db.wait_until_healthy()
    last = ledger.writes[-1].id
    db.until(lambda: all(db.sql(f"select id from orders where id = {last}", name) for name in db.pods()), "replication")
    return ledger.timeline() > timeline


def test_no_acknowledged_write_is_lost_and_no_two_primaries_take_writes(site, new_database, clients, capsys):
    seeds, failures = iter(range(FIRST_SEED, FIRST_SEED + RUNS)), []

    def run_seeds(db):
        db.wait_until_healthy()
        with Ledger(db, clients) as ledger:
            for seed in seeds:
                faults, before = faults_of(seed), len(ledger.writes)
                story = f"seed {seed} on {db.name} ({'; '.join(map(str, faults))})"
                try:
                    promoted = suffer(site, db, ledger, faults)
                    assert ledger.lost_writes() == []
                    assert rival_writes(list(ledger.writes)) == []
                except Exception as error:
                    print(f"{story}: FAILED", flush=True)
                    failures.append(f"{story}: {error}")
                    return
                outcome = "a new primary" if promoted else "the same primary"
                print(f"{story}: {outcome}, {len(ledger.writes) - before} acknowledged writes", flush=True)

    spec = three_instances(synchronous={"method": "any", "number": 1})
    databases = [new_database(f"db{number}", spec) for number in range(-(-RUNS // RUNS_PER_CLUSTER))]
    with capsys.disabled(), ThreadPoolExecutor() as pool:
        print(f"\nRECKON_POSTGRES_FIRST_SEED={FIRST_SEED} RECKON_POSTGRES_SEEDS={RUNS}")
        list(pool.map(run_seeds, databases))
    assert not failures, "\n".join(failures)


def test_without_synchronous_replication_the_same_checks_find_both(site, new_database, clients):
    unfenced = {"probes": {"liveness": {"isolationCheck": {"enabled": False}}}}
    db = new_database("unsafe", three_instances() | unfenced | {"instances": 2})
    db.wait_until_healthy()
    old = db.status("currentPrimary")
    with Ledger(db, clients) as ledger:
        ledger.wait_for_more(5)
        with inflicted(Fault(0, "lose the Node", "primary"), site, db):
            db.until(lambda: rival_writes(list(ledger.writes)), "two primaries to take writes")
        db.wait_until_healthy()
        assert {write.instance for write in ledger.lost_writes()} == {old}
