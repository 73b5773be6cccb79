"""`reckon init` writes a project that builds against the installed package and reconciles."""

import json
import os

import pytest
import yaml

from harness.api import ref
from harness.chart import helm
from harness.control_plane import find_program
from harness.installed import shell
from harness.reckon import Reckon


def granted(objects):
    """Less what every operator gets."""
    rules = [rule for obj in objects if obj and obj["kind"] == "ClusterRole" for rule in obj["rules"]]
    rights = {(g, r, v) for rule in rules for g in rule["apiGroups"] for r in rule["resources"] for v in rule["verbs"]}
    return rights - {("", "namespaces", "get")}


def test_five_commands_lead_to_a_reconciled_object(prefix, new_plane, tmp_path):
    plane, project = new_plane(), tmp_path / "traffic-policy"
    admin = tmp_path / "admin.kubeconfig"
    admin.write_text(plane.kubeconfig_text(plane.tokens["admin"]))
    env = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "HOME": str(tmp_path), "KUBECONFIG": str(admin)}
    kind = ("net.example.org/v1", "TrafficPolicy")

    shell("reckon", "init", "traffic-policy", "--group=net.example.org", cwd=tmp_path, env=env)
    shell("make", cwd=project, env=env)
    shell(find_program("kubectl"), "apply", "-f", "crd.yaml", cwd=project, env=env)
    plane.api.wait_until_served(kind)
    shell(find_program("kubectl"), "apply", "-f", "sample.yaml", cwd=project, env=env)
    program = Reckon(tmp_path / "home", program=project / "build/bin/traffic-policy")
    try:
        operator = program.run(plane.kubeconfig)
        plane.api.wait_for(ref(("v1", "ConfigMap"), "default", "sample-message"), {"/data/message": "Hello"})
        plane.api.wait_for(ref(kind, "default", "sample"), {"/status/conditions/[type=Ready]/status": "True"})
        operator.stop()
    finally:
        program.kill_all()
    program.check_replay()
    for source in ([], ["-f", project / "sample.yaml"]):
        (measured,) = program.json("bench", *source)["reconcilers"]
        assert measured["name"] == "traffic-policy/TrafficPolicy" and measured["writes"] > 400
    assert "trafficpolicies" in plane.api.path(ref(kind), named=False)

    for mode, flags in (("operator", []), ("shadow", ["--shadow"])):
        values = ("--values", project / "values.yaml", f"--set=mode={mode}")
        text = helm(tmp_path, "template", "ops", prefix / "share/reckon/chart", *values).stdout
        needed = granted(json.loads(program("rbac", "-o", "json", *flags).stdout)["items"])
        assert needed and granted(yaml.safe_load_all(text)) == needed
        assert "--controllers=traffic-policy" in text

    reducer = project / "controller.h"
    reducer.write_text(reducer.read_text().replace("/status/observedGeneration", "/status/observedGeneraton"))
    with pytest.raises(AssertionError, match="observedGeneraton"):
        shell("make", cwd=project, env=env)


@pytest.mark.parametrize(
    ("name", "kind", "plural"),
    [("box", "Box", "boxes"), ("key", "Key", "keys"), ("no", "No", "nos"), ("my-kind-2", "MyKind2", "mykind2s")],
)
def test_the_name_gives_the_kind(reckon, name, kind, plural):
    reckon("init", f"projects/{name}/")
    folder = reckon.folder / "projects" / name
    assert yaml.safe_load((folder / "crd.yaml").read_text())["spec"]["names"] == {"kind": kind, "plural": plural}
    assert yaml.safe_load((folder / "values.yaml").read_text())["controllers"] == [name]


@pytest.mark.parametrize("words", [["Widget"], ["a b"], ["9lives"], ["all"], ["."], ["w", "--group=nodot"]])
def test_a_name_that_cannot_work_is_refused(reckon, words):
    assert "; " in reckon("init", *words, exit_code=2).stderr
    assert list(reckon.folder.iterdir()) == []


def test_nothing_is_overwritten(reckon):
    reckon("init", "widget")
    (reckon.folder / "widget/controller.h").write_text("mine")
    assert "not an empty folder" in reckon("init", "widget", exit_code=2).stderr
    assert (reckon.folder / "widget/controller.h").read_text() == "mine"
