import base64
import dataclasses
import http.server
import json
import ssl
import subprocess
import threading
import time

import pytest

from harness import UPSTREAM, eventually
from harness.api import ref
from harness.cases import find_cases
from harness.leaks import holds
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

FLAGS = ("--controllers", "telemetry")
PLANE = ("core.openstack.org/v1beta1", "OpenStackControlPlane")
VERSION = ("core.openstack.org/v1beta1", "OpenStackVersion")
TELEMETRY = ("telemetry.openstack.org/v1beta1", "Telemetry")
ROUTE = ("route.openshift.io/v1", "Route")
READINESS = "/status/conditions/[type=OpenStackControlPlaneTelemetryReady]"

CASES = find_cases("telemetry", "openstack")
LATEST_CRDS = (UPSTREAM / "openstack/crds-latest", UPSTREAM / "openstack/crds")
CASES += [dataclasses.replace(c, crds=LATEST_CRDS, flavour="upstream-latest") for c in CASES if c.flavour == "upstream"]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_case(run_case, case):
    run_case(case, *FLAGS)


class Cloud:
    """A control plane with TLS, whose Services do not exist yet."""

    def __init__(self, api):
        load_given(api, "telemetry", "pod-tls")
        self.api = api
        (self.plane,), (self.version,) = api.items(PLANE), api.items(VERSION)
        self.namespace = self.plane["metadata"]["namespace"]
        self.telemetry = ref(TELEMETRY, self.namespace, "telemetry")

    def object(self, kind, name, meta=None, **body):
        metadata = {"namespace": self.namespace, "name": name, **(meta or {})}
        return {"apiVersion": kind[0], "kind": kind[1], "metadata": metadata, **body}

    def make_ready(self):
        ready = {"type": "Ready", "status": "True", "lastTransitionTime": "2026-01-01T00:00:00Z"}
        status = {"observedGeneration": "$generation", "conditions": [ready]}
        self.api.patch_status(self.api.wait_for(self.telemetry), status)
        self.api.wait_for(self.plane, {f"{READINESS}/status": "True"})


@pytest.fixture
def cloud(api):
    return Cloud(api)


class FillEmptyImages(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        empty = [name for name, value in request["object"]["spec"]["ceilometer"].items() if value == ""]
        patch = [{"op": "add", "path": f"/spec/ceilometer/{name}", "value": "default:1"} for name in empty]
        patch.append({"op": "add", "path": "/spec/ceilometer/added", "value": {}})
        encoded = base64.b64encode(json.dumps(patch).encode()).decode()
        review["response"] = {"uid": request["uid"], "allowed": True, "patchType": "JSONPatch", "patch": encoded}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(review).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def webhook(api, cloud, tmp_path):
    options = "-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=hook -keyout key -out cert"
    command = ["openssl", "req", *options.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), FillEmptyImages) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        authority = base64.b64encode((tmp_path / "cert").read_bytes()).decode()
        hook = {
            "name": "images.example.test",
            "clientConfig": {"url": f"https://127.0.0.1:{server.server_port}/", "caBundle": authority},
            "rules": [{"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["*"], "resources": ["telemetries"]}],
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "failurePolicy": "Ignore",
        }
        kind = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration"}
        created = api.create({**kind, "metadata": {"name": "images"}, "webhooks": [hook]})
        sample = cloud.object(TELEMETRY, "sample", spec={"ceilometer": {}})
        dry_run = api.path(sample, named=False) + "?dryRun=All"
        eventually(lambda: api.call("POST", dry_run, sample)["spec"]["ceilometer"], "the webhook to take effect")
        yield
        api.delete(created)
        server.shutdown()


def test_settles_under_a_webhook_that_fills_in_empty_images(plane, api, cloud, webhook, reckon):
    api.patch_status(cloud.version, {"containerImages": {"ksmImage": None}})
    mark = plane.audit_mark()
    operator = reckon.run(plane.kubeconfig, *FLAGS)
    cloud.make_ready()
    assert api.get(cloud.telemetry, "/spec/ceilometer/ksmImage") == "default:1"
    time.sleep(1)
    operator.stop()
    assert len([write for write in plane.writes(mark) if "/telemetries" in write]) == 1
    assert writes_after_restart(plane, reckon, *FLAGS) == []
    reckon.check_replay()


def test_says_which_images_differ_and_names_a_missing_one(plane, api, cloud, reckon):
    reckon.run(plane.kubeconfig, *FLAGS)
    cloud.make_ready()
    api.patch_status(cloud.version, {"containerImages": {"ksmImage": "ksm:2"}})
    eventually(lambda: "(images that differ: ksmImage)" in reckon("log", reckon.data_dir).stdout, "the wait")
    assert decisions(reckon)[-1]["gauges"] == [
        {"name": "telemetry_images_match", "value": 0},
        {"name": "telemetry_image_differs", "value": 1, "labels": {"image": "ksmImage"}},
    ]

    before = api.wait_for(cloud.telemetry, {"/spec/ceilometer/ksmImage": "ksm:2"})
    api.patch_status(cloud.version, {"containerImages": {"aodhAPIImage": None, "ksmImage": "ksm:3"}})
    api.wait_for(cloud.plane, {f"{READINESS}/message": {"$regex": "status.containerImages.aodhAPIImage"}})
    assert api.get(cloud.telemetry) == before


def test_a_routes_key_does_not_leak_even_when_the_api_server_quotes_it(plane, api, cloud, reckon):
    api.patch(cloud.plane, {"spec": {"tls": {"podLevel": {"enabled": False}}}})
    for endpoint in ("public", "internal"):
        meta = {
            "labels": {"osctlplane": "", "osctlplane-service": "telemetry"},
            "annotations": {"endpoint": endpoint, "core.openstack.org/ingress_create": "true"},
        }
        api.create(cloud.object(("v1", "Service"), f"aodh-{endpoint}", meta, spec={"ports": [{"port": 8042}]}))
    issued = api.create(cloud.object(SECRET, "cert-aodh-public-route", stringData={"tls.crt": "c", "tls.key": CANARY}))
    operator = reckon.run(plane.kubeconfig, *FLAGS)
    api.wait_for(ref(ROUTE, cloud.namespace, "aodh-public"), {"/spec/tls/key": CANARY})

    sample = cloud.object(ROUTE, "sample", spec={"tls": {"key": f"refuse-me-{CANARY}"}})
    refuse_and_quote(api, sample, "routes", "object.spec.tls.key")
    api.patch(issued, {"stringData": {"tls.key": f"refuse-me-{CANARY}"}})
    refused = api.wait_for(cloud.plane, {f"{READINESS}/message": {"$regex": "refused Route .* 422"}})
    operator.stop()
    assert not holds(json.dumps(refused), CANARY)
    assert not holds(reckon("get", reckon.data_dir, "routes", "-A", "-o", "json").stdout, CANARY)
    check_no_leak(api, reckon, CANARY)


def test_a_shadow_run_is_quiet_until_the_cluster_differs(plane, api, cloud, reckon, tmp_path):
    earlier = reckon.run(plane.kubeconfig, *FLAGS, data_dir=tmp_path / "earlier")
    cloud.make_ready()
    earlier.stop()

    (tmp_path / "read-only").write_text(plane.kubeconfig_text(plane.token_with_rights(READ_ONLY)))
    mark = plane.audit_mark()
    shadow = reckon.run(tmp_path / "read-only", *FLAGS, "--shadow")
    assert [decision["writes"] for decision in eventually(lambda: decisions(reckon))] == [[]]

    api.patch_status(cloud.version, {"containerImages": {"ksmImage": "ksm:2"}})
    shadow.wait_for_output("/spec/ceilometer/ksmImage")
    shadow.stop()
    assert [write["kind"] for write in decisions(reckon)[-1]["writes"]] == ["Telemetry", "OpenStackControlPlane"]
    assert plane.writes(mark) == []
    reckon.check_replay()
