"""A container without an image: this machine's /usr, read-only, in a root and a PID namespace of its own."""

import contextlib
import os
import shlex
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from postgres.network import DIES_WITH_US


def _bind(source: Path, target: Path, options: str) -> list[list[object]]:
    if source.is_dir():
        return [["mount", "-o", f"{options},X-mount.mkdir", source, target]]
    return [["mkdir", "-p", target.parent], ["touch", target], ["mount", "-o", options, source, target]]


class Container:
    """Its command is PID 1, so that its end takes PostgreSQL along, as in a real container."""

    def __init__(
        self,
        enter: Sequence[str],
        root: Path,
        read_only: Mapping[str, Path],
        writable: Mapping[str, Path],
        user: tuple[int, int],
        command: Sequence[str],
        environment: Mapping[str, str],
        log: Path,
    ) -> None:
        mounts = {at: (source, "bind,ro") for at, source in read_only.items()}
        mounts |= {at: (source, "bind") for at, source in writable.items()}
        steps = [step for at, (source, how) in sorted(mounts.items()) for step in _bind(source, root / at[1:], how)]
        steps += [["mkdir", "-p", root / "proc"], ["mount", "-t", "proc", "proc", root / "proc"]]
        drop = ["--reuid", str(user[0]), "--regid", str(user[1]), "--clear-groups", "--no-new-privs"]
        self._as_user = [*DIES_WITH_US, *drop, "env", "-i", *(f"{name}={value}" for name, value in environment.items())]
        steps.append(["exec", "chroot", root, *self._as_user, *command])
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

    def run(self, command: Sequence[str], timeout: float | None = None) -> subprocess.CompletedProcess[bytes]:
        """As `kubectl exec`. Raises OSError unless the container is running."""
        first = self._processes()[:1]
        if not first or os.readlink(f"/proc/{first[0]}/root") == "/":  # It is still mounting.
            raise ProcessLookupError("the container is not running")
        enter = ["nsenter", "--target", str(first[0]), "--mount", "--pid", "--net", "--ipc", "--root", "--wd"]
        arguments = [*enter, *self._as_user, *command]
        return subprocess.run(arguments, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout)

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
