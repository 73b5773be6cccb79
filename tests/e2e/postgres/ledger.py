"""Clients that try to write to every instance directly, and the record of what each acknowledged."""

import contextlib
import itertools
import subprocess
import threading
import time
from dataclasses import dataclass

from postgres.database import Database
from postgres.network import Sandbox

# A Pod that has gone sends no reset.
OPTIONS = "connect_timeout=3 keepalives_idle=2 keepalives_interval=1 keepalives_count=3 tcp_user_timeout=5000"
INSERT = "insert into orders values ({}) returning left(pg_walfile_name(pg_current_wal_lsn()), 8);"
PAUSE_SECONDS = 0.1


@dataclass(frozen=True)
class Write:
    id: int
    instance: str
    timeline: int
    sent: float
    acknowledged: float


def rival_writes(writes: list[Write]) -> list[Write]:
    """Those that a primary took after another had: each promotion begins a timeline, which has one writer."""
    first: dict[int, Write] = {}
    for write in sorted(writes, key=lambda write: write.acknowledged):
        first.setdefault(write.timeline, write)
    return [
        write
        for write in writes
        if write.instance != first[write.timeline].instance
        or any(later.timeline > write.timeline and later.acknowledged < write.sent for later in first.values())
    ]


class Ledger:
    """A context manager. The clients are in `sandbox`, which no cut between the Cluster's own parts affects."""

    def __init__(self, db: Database, sandbox: Sandbox) -> None:
        self._db, self._sandbox = db, sandbox
        self._ids, self._stopping = itertools.count(1), False
        self._clients = [threading.Thread(target=self._write_to, args=[name], daemon=True) for name in db.pods()]
        self._sessions: dict[str, subprocess.Popen[str]] = {}
        self.writes: list[Write] = []

    def __enter__(self) -> "Ledger":
        for client in self._clients:
            client.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping = True
        for client in self._clients:
            while client.is_alive():
                for session in list(self._sessions.values()):
                    session.kill()
                client.join(0.2)

    def timeline(self) -> int:
        return max((write.timeline for write in self.writes[-1000:]), default=0)

    def wait_for_more(self, count: int) -> None:
        assert all(client.is_alive() for client in self._clients), "a client has stopped"
        goal = len(self.writes) + count
        self._db.until(lambda: len(self.writes) >= goal, f"{count} more commits")

    def lost_writes(self) -> list[Write]:
        writes = list(self.writes)
        rows = self._db.until(self._db.rows, "the primary's rows")
        return [write for write in writes if write.id not in rows]

    def _write_to(self, instance: str) -> None:
        while not self._stopping:
            with contextlib.suppress(AssertionError, BrokenPipeError):  # It has no Pod, or it hung up.
                self._converse(instance)
            time.sleep(0.5)

    def _converse(self, instance: str) -> None:
        def ask(statement: str) -> str:
            assert session.stdin and session.stdout
            print(statement, file=session.stdin, flush=True)
            return session.stdout.readline().strip()

        command, environment = self._db.psql(instance, OPTIONS)
        pipe = subprocess.PIPE
        with subprocess.Popen(
            [*self._sandbox.enter, *command],
            env=environment,
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as session:
            self._sessions[instance] = session
            while not self._stopping and (read_only := ask("show transaction_read_only;")):
                if read_only == "off":  # A refused insert would end psql.
                    row, sent = next(self._ids), time.monotonic()
                    if not (timeline := ask(INSERT.format(row))):
                        return
                    self.writes.append(Write(row, instance, int(timeline, 16), sent, time.monotonic()))
                time.sleep(PAUSE_SECONDS)
