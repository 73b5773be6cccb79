"""Runs cases: objects to load, and what must hold once the operator has settled. tests/README.md has the format."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness import EXAMPLES, ROOT, UPSTREAM, Json, eventually
from harness.api import NEVER_WIPED, Api, Kind, metadata
from harness.fields import mismatch
from harness.reckon import Operator

QUIET_SECONDS = 1.0


@dataclass(frozen=True)
class Case:
    file: Path
    crds: tuple[Path, ...]
    flavour: str  # Cases of one flavour share a control plane, so their CRDs must not clash.

    def __str__(self) -> str:
        return f"{self.flavour}-{self.file.stem}"


def find_cases(controller: str, upstream_area: str = "") -> list[Case]:
    """tests/cases/CONTROLLER on deploy/examples/crds/CONTROLLER, and the upstream area's own if it is there."""
    files = sorted((ROOT / "tests/cases" / controller).glob("*.json"))
    assert files, f"tests/cases/{controller} has no cases"
    cases = [Case(file, (EXAMPLES / "crds" / controller,), "example") for file in files]
    if upstream_area:
        area = UPSTREAM / upstream_area
        cases += [Case(file, (area / "crds",), "upstream") for file in sorted(area.glob("cases/*.json"))]
    return cases


class CaseRun:
    def __init__(self, api: Api, case: Json) -> None:
        self._api, self._given = api, case["given"]
        self._stages: list[Json] = [{"expect": case["expect"]}, *case.get("then", [])]
        mentioned = list(self._given)
        for stage in self._stages:
            mentioned += stage["expect"] + [step.get("object", step) for step in stage.get("do", [])]
        self._kinds: set[Kind] = {(m["apiVersion"], m["kind"]) for m in mentioned if m["kind"] not in NEVER_WIPED}
        self._namespaces = {metadata(m).get("namespace") or "" for m in mentioned} | {""}

    def play(self, start_operator: Callable[[], Operator]) -> None:
        """Leaves the operator stopped and the cluster wiped."""
        operator = None
        try:
            for obj in self._given:
                self._api.create(obj)
            operator = start_operator()
            for number, stage in enumerate(self._stages):
                for step in stage.get("do", []):
                    self._perform(step)
                self._settle(operator, stage["expect"], f"stage {number}")
            operator.stop()
        finally:
            if operator:
                operator.kill()
            for obj in self._objects_in_scope():
                self._api.destroy(obj)

    def _perform(self, step: Json) -> None:
        if step["op"] == "create":
            self._api.create(step["object"])
        elif step["op"] == "delete":
            self._api.delete(step)
        else:
            self._api.patch(step, step["patch"], {"merge-patch": "", "status-patch": "/status"}[step["op"]])

    def _objects_in_scope(self) -> list[Json]:
        """Without the API server's own RBAC objects, which later tests need."""
        return [
            obj
            for kind in sorted(self._kinds)
            for obj in self._api.items(kind, selector="!kubernetes.io/bootstrapping")
            if obj["metadata"].get("namespace", "") in self._namespaces
        ]

    def _versions(self) -> list[str]:
        return [obj["metadata"]["resourceVersion"] for obj in self._objects_in_scope()]

    def _check(self, expectations: list[Json]) -> None:
        for wanted in expectations:
            obj, label = self._api.get(wanted), f"{wanted['kind']}/{wanted['name']}"
            assert (obj is None) == wanted.get("absent", False), f"{label} {'exists' if obj else 'is missing'}"
            problem = mismatch(obj, wanted.get("fields", {}))
            assert not problem, f"{label} {problem}"

    def _settle(self, operator: Operator, expectations: list[Json], stage: str) -> None:
        def holds_and_is_quiet() -> bool:
            operator.check_running()
            self._check(expectations)
            before = self._versions()
            time.sleep(QUIET_SECONDS)
            self._check(expectations)
            assert self._versions() == before, "objects keep being rewritten"
            return True

        eventually(holds_and_is_quiet, stage, pause=0.1)


def play_case(api: Api, case: Case, start_operator: Callable[[], Operator]) -> None:
    api.install_crds(*case.crds)
    CaseRun(api, json.loads(case.file.read_text())).play(start_operator)
