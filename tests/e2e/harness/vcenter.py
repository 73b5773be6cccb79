"""govmomi's vCenter simulator, on loopback."""

import fcntl
import functools
import json
import os
import subprocess
from pathlib import Path

from harness import BUILD, ROOT, Json, eventually
from harness.control_plane import MissingProgram, find_program
from harness.pki import Pair

GOPATH = Path("/usr/share/gocode")
USER = "vsphere.local\\reckon"


@functools.cache
def _program() -> Path:
    if not (GOPATH / "src/github.com/vmware/govmomi").is_dir():
        raise MissingProgram("the vCenter simulator needs Debian's golang-github-vmware-govmomi-dev")
    environment = os.environ | {"GO111MODULE": "off", "GOPATH": str(GOPATH), "CGO_ENABLED": "0", "GOFLAGS": ""}
    # Optimising its generated types would take most of the time. Go does nothing if the program is up to date.
    build = [find_program("go"), "build", "-gcflags=github.com/...=-N -l -dwarf=false", "-ldflags=-s"]
    with (BUILD / "vcsim.lock").open("w") as lock:  # Parallel test runs build it once.
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.run([*build, "-o", str(BUILD / "vcsim")], cwd=ROOT / "tests/e2e/vcsim", env=environment, check=True)
    return BUILD / "vcsim"


class VCenter:
    def __init__(self, pair: Pair, password: str, idle: str = "0s") -> None:
        self.pair, self.thumbprint = pair, pair.thumbprint
        self._password_file, self._log = pair.key.with_suffix(".password"), pair.key.with_suffix(".calls")
        self.set_password(password)
        flags = {"certificate": pair.certificate, "key": pair.key, "user": USER, "password-file": self._password_file}
        command = [str(_program()), f"-idle={idle}", *(f"-{name}={value}" for name, value in flags.items())]
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=subprocess.DEVNULL)
        self.server = eventually(self._lines, "the simulator to listen")[0]

    def _lines(self) -> list[str]:
        return self._log.read_text().split("\n")[:-1]

    def set_password(self, password: str) -> None:
        self._password_file.write_text(password)

    def calls(self, method: str = "") -> list[Json]:
        """Each has `method`, `password` and `cookie`."""
        return [call for call in map(json.loads, self._lines()[1:]) if method in ("", call["method"])]

    def wait_for_calls(self, method: str, count: int) -> None:
        eventually(lambda: len(self.calls(method)) >= count, f"{count} calls of {method}")

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
