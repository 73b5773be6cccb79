"""Runs the program in standins/, and keeps what it reports."""

import json
import os
import shutil
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path

from harness import Json, eventually
from harness.control_plane import ControlPlane, MissingProgram
from harness.pki import make_pair

HEALTHY = "Cluster in healthy state"


class StandIns:
    """A context manager. `clusters` has the latest report on each Cluster, by NAMESPACE/NAME."""

    def __init__(self, plane: ControlPlane, folder: Path, renew_leases: bool = False) -> None:
        if not shutil.which("go"):
            raise MissingProgram("the stand-ins for the kubelet and the instance manager need Go")
        folder.mkdir()
        subprocess.run(["go", "build", "-o", folder], cwd=Path(__file__).parent / "standins", check=True)
        (folder / "pair.pem").write_text("".join(make_pair(folder, "IP:127.0.0.1").files("").values()))
        self.clusters: dict[str, Json] = {}
        self.reports: list[Json] = []
        self._last_report = time.monotonic()
        self._errors = folder / "errors.log"
        flags = [f"--server={plane.url}", f"--ca-file={plane.ca_file}", f"--kubelet-pair={folder / 'pair.pem'}"]
        with self._errors.open("w") as errors:
            self.process = subprocess.Popen(
                [folder / "standins", *flags, f"--renew-leases={renew_leases}"],
                env=os.environ | {"TOKEN": plane.tokens["admin"]},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self) -> "StandIns":
        eventually(lambda: self.check_running() and self.reports, "the stand-ins to start")
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def _read(self) -> None:
        assert self.process.stdout
        for line in self.process.stdout:
            report = json.loads(line)
            if report["event"] == "cluster":
                self.clusters[report["key"]] = report
            self.reports.append(report)
            self._last_report = time.monotonic()

    def check_running(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"the stand-ins ended: {self._errors.read_text()[-2000:]}")
        return True

    def command(self, line: str) -> None:
        print(line, file=self.process.stdin, flush=True)

    def is_healthy(self, key: str) -> bool:
        """A Cluster that is asked to hibernate has to have done so instead."""
        cluster = self.clusters.get(key)
        if not cluster or cluster["hibernation"]:
            return bool(cluster and cluster["hibernated"])
        settled = cluster["allReady"] and cluster["currentPrimary"] == cluster["targetPrimary"]
        return bool(settled and cluster["phase"] == HEALTHY)

    def wait(self, done: Callable[[], bool], quiet: float = 3, stalled: float = 45, limit: float = 1200) -> bool:
        """Until `done`, with no Cluster, Pod or Job changing for `quiet` seconds. False if it does not come to that."""
        began = time.monotonic()
        while self.check_running():
            silence = time.monotonic() - max(began, self._last_report)
            if silence >= quiet and done():
                return True
            if silence > stalled or time.monotonic() - began > limit:
                break
            time.sleep(0.25)
        return False
