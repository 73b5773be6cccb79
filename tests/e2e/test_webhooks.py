"""Admission webhooks and their certificates, called by a real API server."""

import base64
import concurrent.futures
import contextlib
import http.client
import json
import socket
import ssl
import threading

import pytest

from harness import PATIENCE, UPSTREAM, eventually
from harness.api import ApiError, ref
from harness.control_plane import free_port
from harness.leaks import holds
from harness.pki import encoded, make_pair, mount

PATH = "/validate-postgresql-cnpg-io-v1-scheduledbackup"
BUNDLE = "/webhooks/0/clientConfig/caBundle/|base64"
CRON_VECTORS = UPSTREAM / "postgres/cron.json"
CRD = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: scheduledbackups.postgresql.cnpg.io}
spec:
  group: postgresql.cnpg.io
  scope: Namespaced
  names: {kind: ScheduledBackup, plural: scheduledbackups}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
"""


class World:
    def __init__(self, plane, reckon, namespace):
        self.plane, self.api, self.reckon, self.namespace = plane, plane.api, reckon, namespace
        self.port, self.host = free_port(), f"cnpg-webhook-service.{namespace}.svc"
        self.ca, self.leaf = (
            ref(("v1", "Secret"), namespace, name) for name in ("cnpg-ca-secret", "cnpg-webhook-cert")
        )
        metadata = {"name": "cnpg-webhook-service", "namespace": namespace}
        spec = {"type": "ExternalName", "externalName": "localhost"}
        self.api.create({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec})

    def configure(self, kind="Validating", path=PATH, **client):
        service = {"name": "cnpg-webhook-service", "namespace": self.namespace, "path": path, "port": self.port}
        rule = {"apiGroups": ["postgresql.cnpg.io"], "apiVersions": ["v1"], "resources": ["scheduledbackups"]}
        webhook = {
            "name": "scheduledbackup.cnpg.io",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "timeoutSeconds": 30,
            "clientConfig": {"service": service, **client},
            "rules": [{**rule, "operations": ["CREATE", "UPDATE"]}],
        }
        return self.api.create(
            {
                "apiVersion": "admissionregistration.k8s.io/v1",
                "kind": f"{kind}WebhookConfiguration",
                "metadata": {"name": f"cnpg-{kind.lower()}-webhook-configuration"},
                "webhooks": [webhook],
            }
        )

    def run(self, *flags, port=None, **options):
        flags = (f"--webhook-port={port or self.port}", "--webhook-bind-address=127.0.0.1", *flags)
        flags = ("--controllers=postgres", *flags)
        return self.reckon.run(self.plane.kubeconfig, *flags, env={"OPERATOR_NAMESPACE": self.namespace}, **options)

    def backup(self, schedule="0 0 0 * * *"):
        metadata = {"name": "nightly", "namespace": self.namespace}
        spec = {"schedule": schedule, "cluster": {"name": "db"}, "suspend": True}
        return {"apiVersion": "postgresql.cnpg.io/v1", "kind": "ScheduledBackup", "metadata": metadata, "spec": spec}

    def refusal(self, schedule="0 0 0 * * *"):
        """What the API server says to a dry run, or "" if it is allowed."""
        try:
            self.api.call("POST", self.api.path(self.backup(), named=False) + "?dryRun=All", self.backup(schedule))
        except ApiError as error:
            return str(error)
        return ""

    def wait_until_enforced(self):
        eventually(lambda: "denied the request" in self.refusal("never"), "the webhook to be called")

    def connect(self, trusted=None, port=None):
        """With no PEM to trust, it takes any certificate."""
        context = ssl.create_default_context(cadata=trusted)
        if not trusted:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return context.wrap_socket(
            socket.create_connection(("127.0.0.1", port or self.port), PATIENCE), server_hostname=self.host
        )

    def served(self, trusted=None, port=None):
        with self.connect(trusted, port) as connection:
            return connection.getpeercert(binary_form=True)

    def wait_until_served(self, der, port=None):
        def probe():
            with contextlib.suppress(OSError):
                return self.served(port=port) == der()

        eventually(probe, "the certificate to be served")

    def stored_leaf(self):
        return ssl.PEM_cert_to_DER_cert(
            self.api.wait_for(self.leaf) and self.api.get(self.leaf, "/data/tls.crt/|base64")
        )

    def request(self, method, path, body=None):
        with contextlib.closing(http.client.HTTPConnection(self.host)) as client:
            client.sock = self.connect()
            client.request(method, path, body)
            reply = client.getresponse()
            return reply.status, reply.read().decode()


@pytest.fixture
def world(shared_plane, reckon, namespace, tmp_path):
    plane = shared_plane("webhooks")  # Its own, since a webhook configuration applies to every namespace.
    (tmp_path / "crd.yaml").write_text(CRD)
    plane.api.install_crds(tmp_path / "crd.yaml")
    return World(plane, reckon, namespace)


@contextlib.contextmanager
def constantly(*calls):
    """Repeats each call on a thread of its own, and fails if one ever does."""
    done = threading.Event()

    def repeat(call):
        while not done.wait(0.005):
            call()
        call()

    with concurrent.futures.ThreadPoolExecutor(len(calls)) as pool:
        running = [pool.submit(repeat, call) for call in calls]
        try:
            yield
        finally:
            done.set()
        for future in running:
            future.result()


def test_the_api_server_gets_verdicts_from_a_server_that_set_itself_up(world):
    api = world.api
    operator = world.run()
    world.wait_until_served(world.stored_leaf)
    assert world.request("GET", "/readyz")[0] == 503
    configurations = [world.configure(), world.configure("Mutating", PATH.replace("validate", "mutate"))]
    for configuration in configurations:
        api.wait_for(configuration, {BUNDLE: api.get(world.ca, "/data/ca.crt/|base64")})
    eventually(lambda: world.request("GET", "/readyz") == (200, "OK"), "readiness")
    world.wait_until_enforced()

    assert ": 422 " in world.refusal("0 0 25 * * *") and "spec.schedule" in world.refusal("0 0 25 * * *")
    stored = api.create(world.backup())
    with pytest.raises(ApiError, match="422"):
        api.patch(stored, {"spec": {"schedule": "never"}})
    api.delete(stored)
    review = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"}
    review["request"] = {"uid": "u", "operation": "CREATE", "object": world.backup("0 2 * * *")}
    response = json.loads(world.request("POST", PATH, json.dumps(review))[1])["response"]
    assert response["allowed"] and any("seconds" in warning for warning in response["warnings"])
    for vector in json.loads(CRON_VECTORS.read_text())["vectors"] if CRON_VECTORS.exists() else []:
        assert (world.refusal(vector["schedule"]) == "") == vector["valid"], vector

    operator.stop()
    key = api.get(world.ca, "/data/ca.key/|base64").split("\n")[1]
    assert not holds(operator.output + json.dumps(world.reckon.records()), key)
    assert holds(json.dumps(world.reckon.records("--show-secrets")), key)
    mark = world.plane.audit_mark()
    operator = world.run()
    world.wait_until_served(world.stored_leaf)
    eventually(lambda: world.request("GET", "/readyz")[0] == 200, "readiness")
    operator.stop()
    assert world.plane.writes(mark) == []
    world.reckon.check_replay()
    world.reckon("export", world.reckon.data_dir, "--out", bundle := world.reckon.folder / "bundle")
    assert not holds(json.dumps(world.reckon.records("--show-secrets", source=bundle)), key)
    assert world.reckon.json("replay", bundle)["diverged"] == 0


def test_renewals_under_constant_calls_fail_none(world, tmp_path):
    api, ca = world.api, make_pair(tmp_path)
    metadata = {"name": world.ca["name"], "namespace": world.namespace}
    api.create({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": encoded(ca.files("ca"))})
    configuration = world.configure()
    operator = world.run()
    world.wait_until_enforced()

    def admit():
        assert world.refusal() == ""

    def shake_hands():
        world.served(api.get(configuration, BUNDLE))

    with constantly(admit, admit, shake_hands):
        for _ in range(3):
            ending = make_pair(tmp_path, f"DNS:{world.host}", days=3, ca=ca)
            api.patch(world.leaf, {"data": encoded(ending.files("tls"))})
            eventually(lambda ending=ending: world.stored_leaf() != ending.der, "the renewal")
            world.wait_until_served(world.stored_leaf)
            assert api.get(world.leaf, "/data/tls.key/|base64") == ending.key.read_text()

        before = world.stored_leaf()
        api.delete(world.ca)
        eventually(lambda: world.stored_leaf() != before, "a certificate from the new CA")
        world.wait_until_served(world.stored_leaf)
    operator.stop()
    world.reckon.check_replay()


def test_a_replica_that_does_not_write_serves_the_same_certificate(world, tmp_path):
    world.configure()
    port = free_port()
    world.run("--shadow", port=port, data_dir=tmp_path / "other")
    world.run()
    world.wait_until_served(world.stored_leaf, port)


@pytest.mark.parametrize("prefix", ["tls", "apiserver"])
def test_mounted_files_are_served_and_followed(world, tmp_path, prefix):
    ca, folder = make_pair(tmp_path), tmp_path / "certs"
    first, second = (make_pair(tmp_path, f"DNS:{world.host}", ca=ca) for _ in range(2))
    mount(folder, first.files(prefix))
    world.configure(caBundle=base64.b64encode(ca.certificate.read_bytes()).decode())
    mark = world.plane.audit_mark()
    operator = world.run(f"--webhook-cert-dir={folder}")
    world.wait_until_enforced()

    mount(folder, second.files(prefix) | {f"{prefix}.key": first.key.read_text()})
    operator.wait_for_output("keeping the last good webhook certificate")
    assert world.served(ca.certificate.read_text()) == first.der
    mount(folder, second.files(prefix))
    world.wait_until_served(lambda: second.der)
    assert world.plane.writes(mark) == []


def test_bad_requests_are_refused_and_harm_no_other(world):
    world.configure()
    operator = world.run()
    world.wait_until_enforced()
    head = f"POST {PATH} HTTP/1.1\r\nHost: h\r\nContent-Length: ".encode()
    with contextlib.ExitStack() as stack:
        slow = [stack.enter_context(world.connect()) for _ in range(20)]
        for connection in slow:
            connection.sendall(head + b"100\r\n\r\n{")
        slow += [stack.enter_context(socket.create_connection(("127.0.0.1", world.port), PATIENCE)) for _ in range(300)]
        assert world.refusal() == ""

        with world.connect() as oversized:
            oversized.sendall(head + b"100000000\r\n\r\n")
            assert oversized.recv(12) == b"HTTP/1.1 413"
        for body in ["", "{", "[]", "[" * 100_000, '{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"}']:
            assert world.request("POST", PATH, body)[0] == 400
        assert world.request("GET", PATH)[0] == 405
        assert world.request("POST", "/other", "{}")[0] == 404
        for connection in slow:
            with contextlib.suppress(ConnectionError, ssl.SSLError):
                assert len(connection.recv(100)) < 12, "it is closed, with a TLS alert at most"
    assert world.refusal() == ""
    operator.stop()


def test_a_start_that_cannot_serve_says_why(world, tmp_path):
    def complaint(*flags, controllers="postgres", **env):
        flags = (f"--controllers={controllers}", *flags)
        arguments = ("run", "--kubeconfig", world.plane.kubeconfig, "--data-dir", tmp_path / "data", *flags)
        return world.reckon(*arguments, "--webhook-bind-address=127.0.0.1", exit_code=2, env=env).stderr

    assert "--webhook-port" in complaint("--webhook-port=70000")
    assert "--controllers" in complaint(f"--webhook-port={world.port}", controllers="vsphere")
    assert "nowhere" in complaint(f"--webhook-port={world.port}", "--webhook-cert-dir=nowhere")
    with socket.create_server(("127.0.0.1", world.port)):
        assert f"127.0.0.1:{world.port}" in complaint(f"--webhook-port={world.port}", OPERATOR_NAMESPACE="any")
    assert not (tmp_path / "data").exists()
