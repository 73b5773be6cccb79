"""A container without an image: this machine's /usr, read-only, in a root and a PID namespace of its own."""

import contextlib
import os
import shlex
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from harness.control_plane import MissingProgram
from postgres.network import DIES_WITH_US

USERS = "postgres:x:26:26::/var/lib/postgresql:/bin/sh\npgbouncer:x:998:996::/:/bin/sh\n"
GROUPS = "postgres:x:26:\npgbouncer:x:996:\n"

# PgBouncer learnt auth_dbname in 1.19. Without it, only the database `postgres` can be reached, and reloads are lost.
OLD_PGBOUNCER = """#!/bin/sh
if /usr/sbin/pgbouncer --version | grep -q '^PgBouncer 1\\.1[0-8]\\.'; then
  grep -v '^auth_dbname' "$1" >/controller/old-pgbouncer.ini
  set -- /controller/old-pgbouncer.ini
fi
exec /usr/sbin/pgbouncer "$@"
"""


class Image:
    """What stands in for every image: Debian's PostgreSQL and PgBouncer, and the instance manager."""

    def __init__(self, folder: Path) -> None:
        self.manager = Path(os.environ.get("RECKON_INSTANCE_MANAGER", ""))
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/postgres"))
        if not (self.manager.is_file() and found and Path("/usr/sbin/pgbouncer").exists()):
            raise MissingProgram("PostgreSQL, PgBouncer or the instance manager is missing; use ./dev test --postgres")
        self.programs = found[-1].parent
        self.major = self.programs.parent.name

        # The instance manager runs /usr/bin/pgbouncer, which Debian does not have.
        self._bin = folder / "bin"
        self._bin.mkdir(parents=True)
        (self._bin / "pgbouncer").write_text(OLD_PGBOUNCER)
        (self._bin / "pgbouncer").chmod(0o755)
        for program in {entry.name for entry in Path("/usr/bin").iterdir()} - {"pgbouncer"}:
            (self._bin / program).symlink_to(f"/usr/real-bin/{program}")

    def lay_out(self, root: Path, hosts: str) -> None:
        (root / "etc").mkdir(parents=True)
        for name, text in {"passwd": USERS, "group": GROUPS, "hosts": hosts, "nsswitch.conf": "hosts: files\n"}.items():
            (root / "etc" / name).write_text(text)
        for name in ("bin", "sbin", "lib", "lib64"):
            (root / name).symlink_to(f"usr/{name}")

    def mounts(self) -> dict[str, Path]:
        """Read-only."""
        shared = ["/usr/lib", "/usr/lib64", "/usr/sbin", "/usr/share", "/etc/alternatives", "/etc/ld.so.cache"]
        shared += ["/dev/null", "/dev/zero", "/dev/urandom"]
        found = {path: Path(path) for path in shared if Path(path).exists()}
        return found | {"/usr/bin": self._bin, "/usr/real-bin": Path("/usr/bin"), "/manager": self.manager}


def _bind(source: Path, target: Path, options: str) -> list[list[object]]:
    make: list[list[object]] = [["mkdir", "-p", target]]
    if not source.is_dir():
        make = [["mkdir", "-p", target.parent], ["touch", target]]
    return [*make, ["mount", "-o", options, source, target]]


class Container:
    """Its command is PID 1, so that its end takes PostgreSQL along, as in a real container."""

    def __init__(
        self,
        enter: Sequence[str],
        image: Image,
        root: Path,
        volumes: Mapping[str, Path],
        user: tuple[int, int],
        command: Sequence[str],
        environment: Mapping[str, str],
        log: Path,
    ) -> None:
        steps = [step for at, source in image.mounts().items() for step in _bind(source, root / at[1:], "bind,ro")]
        steps += [step for at, source in volumes.items() for step in _bind(source, root / at[1:], "bind")]
        steps += [["mkdir", "-p", root / "proc"], ["mount", "-t", "proc", "proc", root / "proc"]]
        variables = [f"{name}={value}" for name, value in {"PATH": f"{image.programs}:/usr/bin", **environment}.items()]
        drop = [*DIES_WITH_US, "--reuid", user[0], "--regid", user[1], "--clear-groups", "--no-new-privs"]
        steps.append(["exec", "chroot", root, *drop, "env", "-i", *variables, *command])
        script = "\n".join(shlex.join(map(str, step)) for step in steps)
        isolate = ["unshare", "--mount", "--pid", "--fork", "--kill-child"]
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                [*DIES_WITH_US, *enter, *isolate, "sh", "-ec", script],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    def exit_code(self) -> int | None:
        code = self._process.poll()
        return 128 - code if code is not None and code < 0 else code

    def _processes(self) -> list[int]:
        """Its PID 1 first."""
        found = [self._process.pid] if self.exit_code() is None else []
        for pid in found:
            for thread in Path(f"/proc/{pid}/task").glob("*"):
                with contextlib.suppress(OSError):
                    found += map(int, (thread / "children").read_text().split())
        return found[1:]

    @staticmethod
    def _signal(pids: Sequence[int], number: int) -> None:
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    def terminate(self) -> None:
        self._signal(self._processes()[:1], signal.SIGTERM)

    def kill(self) -> None:
        """Returns once every process in it has gone."""
        while self.exit_code() is None:
            self._signal(self._processes()[:1], signal.SIGKILL)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(1)

    @contextlib.contextmanager
    def frozen(self) -> Iterator[None]:
        stopped: list[int] = []
        try:
            while running := [pid for pid in self._processes() if pid not in stopped]:
                self._signal(running, signal.SIGSTOP)
                stopped += running
            yield
        finally:
            self._signal(stopped, signal.SIGCONT)
