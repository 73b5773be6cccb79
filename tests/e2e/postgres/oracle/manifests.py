"""The files that both operators are given, each in a namespace of its own."""

import re
from dataclasses import dataclass
from pathlib import Path

from harness import UPSTREAM, Json
from harness.api import read_manifests

VERSION = "postgresql.cnpg.io/v1"
OWN = Path(__file__).with_name("manifests")
COLLECTED = UPSTREAM / "postgres/manifests"  # Optional: other people's, in subfolders.


@dataclass(frozen=True)
class Manifest:
    """In a file, a second document with the same kind and name is a merge patch, sent once all has settled."""

    file: Path

    @property
    def name(self) -> str:
        return f"{'own' if self.file.parent == OWN else self.file.parent.name}/{self.file.stem}"

    @property
    def namespace(self) -> str:
        return re.sub("[^a-z0-9]+", "-", self.name)

    def read(self) -> tuple[list[Json], list[Json]]:
        """The objects, and the patches."""
        objects: dict[tuple[str, str], Json] = {}
        patches = []
        for document in read_manifests(self.file):
            document.setdefault("apiVersion", VERSION)
            document["metadata"]["namespace"] = self.namespace
            if objects.setdefault((document["kind"], document["metadata"]["name"]), document) is not document:
                patches.append(document)
        return list(objects.values()), patches


def all_manifests() -> list[Manifest]:
    return [Manifest(file) for file in (*sorted(OWN.glob("*.yaml")), *sorted(COLLECTED.glob("*/*.yaml")))]
