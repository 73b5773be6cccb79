import base64
import json
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import EXAMPLES, ROOT, UPSTREAM, eventually
from harness.api import ref
from harness.cases import Case, find_cases
from harness.control_plane import find_program
from harness.leaks import holds
from harness.monitoring import PORTS, wait_until_ready, wait_until_unready
from harness.stories import (
    CANARY,
    READ_ONLY,
    SECRET,
    check_no_leak,
    decisions,
    load_given,
    refuse_and_quote,
    writes_after_restart,
)

FLAGS = ("--controllers", "release-image")
GROUP = "machineconfiguration.openshift.io"
RELEASE = ref((f"{GROUP}/v1alpha1", "InternalReleaseImage"), name="cluster")
CONFIG = ref((f"{GROUP}/v1", "ControllerConfig"), name="machine-config-controller")
MASTER = ref((f"{GROUP}/v1", "MachineConfig"), name="02-master-internalreleaseimage")
AUTH = ref(SECRET, "openshift-machine-config-operator", "internal-release-image-registry-auth")
TLS = ref(SECRET, "openshift-machine-config-operator", "internal-release-image-tls")
PULL = ref(SECRET, "openshift-config", "pull-secret")
INSTALLED = {"/status/releases": {"$any": True}}

GOLDEN = ROOT / "tests/controllers/golden"
IMAGE = "images.example.com/ocp/registry@sha256:" + "1" * 64


def install(plane, reckon, **options):
    operator = reckon.run(plane.kubeconfig, *FLAGS, **options)
    plane.api.wait_for(RELEASE, INSTALLED)
    return operator


@pytest.fixture
def given(api):
    load_given(api, "release-image", "install")


@pytest.mark.parametrize("case", find_cases("release-image", "releaseimage"), ids=str)
def test_case(run_case, case):
    run_case(case, *FLAGS)


@pytest.mark.parametrize("file", sorted(UPSTREAM.glob("releaseimage/cases/0[15]-*.json")), ids=lambda file: file.stem)
def test_case_as_v1(run_case, file, tmp_path):
    (tmp_path / file.name).write_text(file.read_text().replace("/v1alpha1", "/v1"))
    crds = tuple(UPSTREAM / "releaseimage" / folder for folder in ("crds-latest", "crds-main", "crds"))
    run_case(Case(tmp_path / file.name, crds, "upstream-latest"), *FLAGS)


def v1_crds_and_objects(folder):
    """The InternalReleaseImage's CRD, the others, and a case: today's, or else the examples with that kind as v1."""
    area = UPSTREAM / "releaseimage"
    if area.exists():
        return area / "crds-latest", [area / "crds-main", area / "crds"], area / "cases/01-install.json"
    examples = EXAMPLES / "crds/release-image"
    (folder / "v1.yaml").write_text((examples / "crds.yaml").read_text().split("---")[0].replace("v1alpha1", "v1"))
    return folder / "v1.yaml", [examples], ROOT / "tests/cases/release-image/install.json"


def test_v1_is_degraded_until_its_kinds_are_served_and_goes_despite_upstreams_finalizer(new_plane, reckon, tmp_path):
    plane, (own_crd, other_crds, case) = new_plane(), v1_crds_and_objects(tmp_path)
    api, objects = plane.api, json.loads(case.read_text().replace("/v1alpha1", "/v1"))["given"]
    (release,) = [obj for obj in objects if obj["kind"] == RELEASE["kind"]]
    release["metadata"]["finalizers"] = [f"internalreleaseimage.{GROUP}"]
    api.install_crds(own_crd)
    operator = reckon.run(plane.kubeconfig, *FLAGS, *PORTS)
    assert "does not serve" in wait_until_unready(operator, "kinds")
    api.create(release)
    degraded, kinds = "/status/conditions/[type=Degraded]", "ControllerConfig.*MachineConfig.*ClusterVersion"
    api.wait_for(release, {f"{degraded}/reason": "KindNotServed", f"{degraded}/message": {"$regex": kinds}})

    api.install_crds(*other_crds)
    for obj in objects:
        if obj is not release:
            api.create(obj)
    api.wait_for(release, {degraded: None, "/status/releases/0/image": {"$any": True}})
    assert api.get(MASTER, "/metadata/ownerReferences/0/apiVersion") == f"{GROUP}/v1"
    wait_until_ready(operator)
    api.delete(release)
    api.wait_until_gone(release)
    operator.stop()
    assert not api.get(MASTER)
    reckon.check_replay()


def test_installs_in_six_writes_and_a_restart_sends_none(plane, api, given, reckon, tmp_path):
    mark = plane.audit_mark()
    operator = install(plane, reckon)
    time.sleep(1)
    operator.stop()
    assert len(plane.writes(mark)) == 6
    assert writes_after_restart(plane, reckon, *FLAGS) == []
    questions = [record["question"] for record in reckon.records() if record["type"] == "answer"]
    assert questions == ["bcrypt-hash", "bcrypt-verify"]
    reckon.check_replay()

    stored = api.get(AUTH, "/data/htpasswd/|base64")
    assert api.get(MASTER, "/spec/config/storage/files/0/contents/source/|dataurl") == stored
    (tmp_path / "htpasswd").write_text(stored)
    check = [find_program("htpasswd"), "-vb", tmp_path / "htpasswd", "openshift"]
    assert subprocess.run([*check, api.get(AUTH, "/data/password/|base64")], capture_output=True).returncode == 0
    assert subprocess.run([*check, "another"], capture_output=True).returncode == 3

    # So the checks of the golden files below are checks of what the nodes get.
    assert api.get(MASTER, "/spec/config/systemd/units/0/contents") == (GOLDEN / "iri-registry.service").read_text()
    loader = api.get(MASTER, "/spec/config/storage/files/4/contents/source/|dataurl")
    assert loader + "\n" == (GOLDEN / "load-registry-image.sh").read_text()


def test_the_unit_passes_systemd_analyze(tmp_path):
    # It insists that the programs exist, so they become one that does.
    text = (GOLDEN / "iri-registry.service").read_text()
    unit = tmp_path / "iri-registry.service"
    unit.write_text(re.sub(r"/usr/bin/podman|/usr/local/bin/load-registry-image.sh", "/bin/true", text))
    done = subprocess.run([find_program("systemd-analyze"), "verify", unit], capture_output=True, text=True)
    assert done.returncode == 0 and unit.name not in done.stderr, done.stderr


def test_the_loader_passes_shellcheck():
    subprocess.run([find_program("shellcheck"), GOLDEN / "load-registry-image.sh"], check=True)


PODMAN = """#!/bin/sh
echo "$*" >> calls
case $1 in
  images) echo sha256:other; echo "$KNOWN" ;;
  pull) echo image-id; exit "$PULL_STATUS" ;;
esac
"""


@pytest.mark.parametrize(
    ("known", "on_disk", "auth", "pull_status", "calls", "exit_code"),
    [
        (IMAGE.split("@")[1], True, False, 0, [], 0),
        ("", True, False, 0, ["pull --quiet dir:./images/registry", f"tag image-id {IMAGE.split('@')[0]}:latest"], 0),
        ("", True, False, 125, ["pull --quiet dir:./images/registry"], 125),
        ("", False, False, 0, [f"pull {IMAGE}"], 0),
        ("", False, True, 0, [f"pull --authfile auth.json {IMAGE}"], 0),
        ("", False, False, 125, [f"pull {IMAGE}"], 1),
    ],
    ids=["present", "on-disk", "bad-disk", "network", "network-with-auth", "unreachable"],
)
def test_the_loader_takes_the_first_way_that_applies(tmp_path, known, on_disk, auth, pull_status, calls, exit_code):
    (tmp_path / "podman").write_text(PODMAN)
    (tmp_path / "podman").chmod(0o755)
    if on_disk:
        (tmp_path / "images/registry").mkdir(parents=True)
    if auth:
        (tmp_path / "auth.json").touch()
    script = (GOLDEN / "load-registry-image.sh").read_text().replace("/var/lib/kubelet/config.json", "auth.json")
    env = {"PATH": f"{tmp_path}:/usr/bin:/bin", "REGISTRY_DIR": ".", "KNOWN": known, "PULL_STATUS": str(pull_status)}
    done = subprocess.run(["bash", "-c", script], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == exit_code
    assert (tmp_path / "calls").read_text().splitlines()[1:] == calls
    assert ("cannot pull" in done.stderr) == (exit_code == 1)


def test_no_secret_leaks_even_when_the_api_server_quotes_it(plane, api, given, reckon):
    applied = {"kubectl.kubernetes.io/last-applied-configuration": CANARY}
    spec = {"cloudProviderConfig": CANARY, "proxy": {"httpProxy": f"http://u:{CANARY}@proxy.test"}}
    spec["internalRegistryPullSecret"] = base64.b64encode(CANARY.encode()).decode()
    api.patch(CONFIG, {"metadata": {"annotations": applied}, "spec": spec})
    api.patch(AUTH, {"metadata": {"annotations": applied}})
    operator = install(plane, reckon)

    files = [{"contents": {"source": f"refuse-me-{CANARY}"}}] * 4
    sample = {**MASTER, "metadata": {"name": "sample"}, "spec": {"config": {"storage": {"files": files}}}}
    refuse_and_quote(api, sample, "machineconfigs", "object.spec.config.storage.files[3].contents.source")
    api.patch(TLS, {"stringData": {"tls.key": f"refuse-me-{CANARY}"}})
    operator.wait_for_output("422")
    operator.stop()

    for secret in (CANARY, api.get(AUTH, "/data/htpasswd/|base64")[-31:]):
        check_no_leak(api, reckon, secret)
        assert not holds(reckon("get", reckon.data_dir, "machineconfigs", "-o", "json").stdout, secret)


@pytest.mark.parametrize(
    ("target", "patch", "field"),
    [
        (CONFIG, {"spec": {"images": {"dockerRegistryImage": None}}}, "spec.images.dockerRegistryImage"),
        (CONFIG, {"spec": {"images": {"dockerRegistryImage": "a';$(id)"}}}, "spec.images.dockerRegistryImage"),
        (AUTH, {"data": {"password": ""}}, "data.password"),
        (PULL, {"stringData": {".dockerconfigjson": json.dumps({"other": CANARY})}}, ".dockerconfigjson"),
    ],
    ids=["missing-image", "shell-in-image", "empty-password", "malformed-pull-secret"],
)
def test_bad_input_is_named_and_changes_nothing(plane, api, given, reckon, target, patch, field):
    operator = install(plane, reckon)
    eventually(lambda: not decisions(reckon)[-1]["writes"], "the installation to settle")
    mark = plane.audit_mark()
    api.patch(target, patch)
    operator.wait_for_output(field)
    operator.stop()
    assert plane.writes(mark) == []
    assert field in decisions(reckon)[-1]["error"]
    assert not holds(operator.output, CANARY)


def test_a_shadow_run_shows_the_takeover_writes_nothing_and_goes_quiet(plane, api, given, reckon, tmp_path):
    install(plane, reckon, data_dir=tmp_path / "earlier").stop()
    units = api.get(MASTER, "/spec/config/systemd/units")
    api.patch(MASTER, {"spec": {"config": {"systemd": {"units": [{**units[0], "contents": "another text"}]}}}})

    (tmp_path / "read-only").write_text(plane.kubeconfig_text(plane.token_with_rights(READ_ONLY)))
    mark = plane.audit_mark()
    shadow = reckon.run(tmp_path / "read-only", *FLAGS, "--shadow")
    shadow.wait_for_output("would write")
    (write,) = eventually(lambda: decisions(reckon) and decisions(reckon)[-1]["writes"], "the decision to be synced")
    assert (write["name"], list(write["body"])) == (MASTER["name"], ["spec"])

    api.patch(MASTER, {"spec": {"config": {"systemd": {"units": units}}}})
    eventually(lambda: not decisions(reckon)[-1]["writes"], "a decision without writes")
    count = len(decisions(reckon))
    time.sleep(1)
    shadow.stop()
    assert len(decisions(reckon)) == count and shadow.output.count("would write") == 1
    assert {event["verb"] for event in plane.requests(mark)} <= {"get", "list", "watch"}
    assert not any("leases" in event["requestURI"] for event in plane.requests(mark))
    reckon.check_replay()


def test_a_shadow_run_imagines_a_whole_installation(plane, api, given, reckon):
    mark = plane.audit_mark()
    shadow = reckon.run(plane.kubeconfig, *FLAGS, "--shadow")
    shadow.wait_for_output("would write", 6)
    shadow.stop()
    assert plane.writes(mark) == [] and not api.get(MASTER)
    check_no_leak(api, reckon, CANARY)


@pytest.mark.long
def test_unrelated_secrets_cost_neither_memory_nor_log(new_plane, reckon, tmp_path):
    plane = new_plane()
    filler = {"filler": base64.b64encode(b"x" * 50_000).decode()}

    namespaces = [AUTH["namespace"], PULL["namespace"], *(f"other-{number}" for number in range(298))]

    def add_secret(number):
        meta = {"namespace": namespaces[number % len(namespaces)], "name": f"unrelated-{number}"}
        plane.api.ensure_namespace(meta["namespace"])
        plane.api.call("POST", f"/api/v1/namespaces/{meta['namespace']}/secrets", {"metadata": meta, "data": filler})

    def add_secrets(numbers):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(add_secret, numbers))

    def measure(data_dir, meanwhile):
        load_given(plane.api, "release-image", "install")
        operator = install(plane, reckon, data_dir=data_dir)
        add_secrets(meanwhile)
        time.sleep(2)
        status = Path(f"/proc/{operator.process.pid}/status").read_text()
        operator.stop()
        plane.api.wipe()
        log_bytes = sum(file.stat().st_size for file in data_dir.rglob("*") if file.is_file())
        return int(re.search(r"VmHWM:\s+(\d+)", status)[1]), log_bytes

    alone = measure(tmp_path / "alone", [])
    add_secrets(range(4500))
    crowded = measure(tmp_path / "crowded", range(4500, 5000))
    print(f"peak KiB and log bytes: {alone} alone, {crowded} among 5,000 Secrets")
    assert crowded[0] < 1.1 * alone[0] and crowded[1] < 1.1 * alone[1]
    logged = reckon("log", tmp_path / "crowded", "-o", "json", "--show-secrets").stdout
    assert holds(logged, CANARY) and "unrelated-" not in logged and not holds(logged, "x" * 100)
    reckon.check_replay(tmp_path / "crowded")
