"""A storage driver. Volumes and their snapshots are folders."""

import contextlib
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from harness import Json
from harness.api import Api
from postgres.container import Container
from postgres.objects import now, uid


class Storage:
    def __init__(self, api: Api, folder: Path) -> None:
        self._api, self._folder = api, folder

    def folder_of(self, claim: Json) -> Path:
        return self._folder / uid(claim)

    def provision(self, claim: Json, in_use: bool) -> None:
        folder = self.folder_of(claim)
        if "deletionTimestamp" in claim["metadata"]:
            if not in_use:
                shutil.rmtree(folder, ignore_errors=True)
                self._api.patch(claim, {"metadata": {"uid": uid(claim), "finalizers": None}})
        elif claim["status"]["phase"] == "Pending":
            folder.mkdir(parents=True, exist_ok=True)
            if source := claim["spec"].get("dataSource"):
                subprocess.run(["cp", "-aT", self._folder / f"snapshot-{source['name']}", folder], check=True)
            self._api.patch(claim, {"metadata": {"uid": uid(claim)}, "spec": {"volumeName": f"pvc-{uid(claim)}"}})
            self._api.patch_status(claim, {"phase": "Bound", "capacity": claim["spec"]["resources"]["requests"]})

    def cut(self, snapshot: Json, claim: Json, writers: Sequence[Container]) -> None:
        """Each volume is captured at one instant, but an instance's several volumes at different ones."""
        with contextlib.ExitStack() as frozen:
            for container in writers:
                frozen.enter_context(container.frozen())
            target = self._folder / f"snapshot-{snapshot['metadata']['name']}"
            subprocess.run(["cp", "-aT", self.folder_of(claim), target], check=True)
        cut = {"boundVolumeSnapshotContentName": f"content-{uid(snapshot)}", "creationTime": now(), "readyToUse": True}
        self._api.patch_status(snapshot, cut)

    def close(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
