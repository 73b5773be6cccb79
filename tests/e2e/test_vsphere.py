"""The vsphere controller, against a real API server and govmomi's simulator."""

import contextlib
import hashlib
import http.server
import json
import socket
import ssl
import threading

import pytest

from harness import EXAMPLES, UPSTREAM, eventually
from harness.leaks import holds
from harness.monitoring import PORTS, wait_until_ready, wait_until_unready
from harness.pki import encoded, make_pair, mount
from harness.rights import Account
from harness.vcenter import USER, VCenter

AVAILABLE = "/status/conditions/[type=VCenterAvailable]"
READY = {"/status/ready": True, "/status/vCenterVersion": "6.5.0", f"{AVAILABLE}/status": "True"}
PASSWORD = "canary-0123456789 <&>\"it's"


def failing(pattern):
    return {f"{AVAILABLE}/reason": "VCenterUnreachable", f"{AVAILABLE}/message": {"$regex": pattern}}


def sha256(vcenter):
    return hashlib.sha256(vcenter.pair.der).digest().hex(":").upper()


class World:
    def __init__(self, plane, reckon, namespace, folder):
        self.plane, self.api, self.reckon, self.namespace, self.folder = plane, plane.api, reckon, namespace, folder
        self.vcenters, self.version = [], "v1beta1"
        self.file = folder / "capv/credentials.yaml"
        self.mount(PASSWORD)

    def mount(self, password):
        quoted = password.replace("'", "''")
        mount(self.file.parent, {self.file.name: f"username: '{USER}'\npassword: '{quoted}'\n"})

    def vcenter(self, idle="0s", name="DNS:vcenter.example", **certificate):
        self.vcenters.append(VCenter(make_pair(self.folder, name, **certificate), PASSWORD, idle))
        return self.vcenters[-1]

    def flags(self, listed=None):
        """By default every vCenter so far may get the file's password."""
        servers = ",".join([vcenter.server for vcenter in self.vcenters] if listed is None else listed)
        return ["--controllers=vsphere", f"--credentials-file={self.file}", f"--credentials-servers={servers}"]

    @contextlib.contextmanager
    def answering(self, status, headers=(), body=""):
        """A TLS server that gives one reply to every POST. Yields its part of a VSphereCluster's spec."""

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                self.rfile.read(int(self.headers["Content-Length"]))
                self.send_response(status)
                for name, value in [*headers, ("Content-Length", len(body))]:
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body.encode())

        pair, tls = make_pair(self.folder, "IP:127.0.0.1"), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(pair.certificate, pair.key)
        with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
            threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
            yield {"server": f"127.0.0.1:{server.server_port}", "thumbprint": pair.thumbprint}
            server.shutdown()

    def run(self, *flags, listed=None, **env):
        flags = (*self.flags(listed), *flags)
        return self.reckon.run(self.plane.kubeconfig, *flags, env={"POD_NAMESPACE": self.namespace, **env})

    def cluster(self, name, vcenter=None, **spec):
        metadata = {"name": name, "namespace": self.namespace}
        owner = {"apiVersion": f"cluster.x-k8s.io/{self.version}", "kind": "Cluster"}
        self.api.create({**owner, "metadata": metadata, "spec": {"paused": False}})
        metadata["ownerReferences"] = [{**owner, "name": name}]
        spec = ({"server": vcenter.server, "thumbprint": vcenter.thumbprint} if vcenter else {}) | spec
        return self.create("VSphereCluster", metadata, spec)

    def create(self, kind, metadata, spec):
        version = f"infrastructure.cluster.x-k8s.io/{self.version}"
        return self.api.create({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec})

    def secret(self, name):
        metadata, data = {"name": name, "namespace": self.namespace}, encoded({"username": USER, "password": PASSWORD})
        return self.api.create({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data})

    def close(self):
        for vcenter in self.vcenters:
            vcenter.stop()

    def log(self, *flags):
        return self.reckon("log", self.reckon.data_dir, "-o", "json", *flags).stdout


@pytest.fixture
def world(request, shared_plane, reckon, namespace, tmp_path):
    flavour = getattr(request, "param", "example")
    plane = shared_plane(flavour)
    upstream = [UPSTREAM / "vsphere/crds", UPSTREAM / "azure/crds/cluster.x-k8s.io_clusters.yaml"]
    plane.api.install_crds(*(upstream if flavour == "upstream" else [EXAMPLES / "crds/vsphere"]))
    with contextlib.closing(World(plane, reckon, namespace, tmp_path)) as made:
        yield made


def test_a_password_rotated_three_times_is_used_each_time(world):
    vcenter = world.vcenter()
    cluster = world.cluster("a", vcenter)
    operator = world.run()
    world.api.wait_for(cluster, READY)
    passwords = [PASSWORD, *(f"canary-rotation-number-{n}" for n in range(3))]
    for count, password in enumerate(passwords[1:], 1):
        vcenter.set_password(password)
        world.mount(password)
        vcenter.wait_for_calls("Login", count + 1)
        vcenter.wait_for_calls("Logout", count)
    world.api.wait_for(cluster, READY)
    operator.stop()
    assert [call["password"] for call in vcenter.calls("Login")] == passwords
    cookies = {call["cookie"].split("=")[1].strip('"') for call in vcenter.calls("Logout")}
    assert len(cookies) == len(passwords)
    world.reckon("export", world.reckon.data_dir, "--out", bundle := world.folder / "bundle")
    exported = str(world.reckon.records("--show-secrets", source=bundle))
    everything = operator.output + world.log("--show-secrets") + exported
    assert "vsphere-session" in everything
    assert not [secret for secret in ["canary-0123456789", *passwords, *cookies] if holds(everything, secret)]
    world.reckon.check_replay()


def test_a_bad_file_keeps_the_last_good_pair(world):
    vcenter = world.vcenter()
    world.file.write_text("")
    first = world.cluster("a", vcenter)
    operator = world.run()
    world.api.wait_for(first, failing("credentials.yaml: it has no username"))
    assert not vcenter.calls()
    world.mount(PASSWORD)
    world.api.wait_for(first, READY)
    damages = [f"username: '{USER}'\npassword: 'canary-half-writ", f"username: '{USER}'\n", None]
    for count, text in enumerate(damages, 1):
        world.file.write_text(text) if text else world.file.unlink()
        operator.wait_for_output("keeping the last good vSphere credentials", count)
        world.api.wait_for(world.cluster(f"b{count}", vcenter), READY)
    operator.stop()
    assert [call["password"] for call in vcenter.calls("Login")] == [PASSWORD]
    assert "canary-half" not in operator.output + world.log("--show-secrets")
    world.reckon.check_replay()


def test_an_untrusted_server_gets_no_password(world):
    ca = make_pair(world.folder)
    unknown, misnamed, expired = world.vcenter(), world.vcenter(ca=ca), world.vcenter(days=-1)
    trusted = world.vcenter(name="IP:127.0.0.1", ca=ca)
    operator = world.run(SSL_CERT_FILE=str(ca.certificate))
    world.api.wait_for(world.cluster("trusted", server=trusted.server), READY)
    refused = [
        (world.cluster("wrong", unknown, thumbprint=trusted.thumbprint), f"does not match.*{unknown.thumbprint}"),
        (world.cluster("empty", server=unknown.server), "spec.thumbprint is empty"),
        (world.cluster("misnamed", server=misnamed.server), "IP address mismatch"),
        (world.cluster("expired", expired), "has expired"),
        (world.cluster("wrong-256", unknown, thumbprint=sha256(trusted)), f"does not match.*{sha256(unknown)}"),
    ]
    for cluster, why in refused:
        world.api.wait_for(cluster, failing(why) | {"/status/ready": None})
    assert not unknown.calls() + misnamed.calls() + expired.calls()

    # Nor can a wrong thumbprint borrow the session of a right one.
    world.api.wait_for(world.cluster("right", unknown), READY)
    world.api.wait_for(world.cluster("right-256", unknown, thumbprint=sha256(unknown)), READY)
    world.api.wait_for(world.cluster("lower-case", unknown, thumbprint=sha256(unknown).lower()), READY)
    world.api.wait_for(world.cluster("excused", misnamed), READY)
    world.api.wait_for(world.cluster("borrower", unknown, thumbprint="00"), failing("does not match"))
    operator.stop()

    world.run("--vsphere-insecure")
    world.api.wait_for(refused[1][0], READY)
    world.api.wait_for(world.cluster("still-wrong", unknown, thumbprint="00"), failing("does not match"))


@pytest.mark.parametrize("mode", [[], ["--shadow"]], ids=["operator", "shadow"])
def test_the_files_password_goes_only_to_listed_servers_and_none_goes_in_clear(world, mode):
    def answers():
        return [record["answer"] for record in world.reckon.records() if record.get("question") == "vsphere-session"]

    listed, other = world.vcenter(), world.vcenter()
    world.secret("own")
    with (
        socket.create_server(("127.0.0.1", 0)) as plain,
        world.answering(307, [("Location", f"https://{other.server}/sdk")]) as redirecting,
    ):
        in_clear = f"http://127.0.0.1:{plain.getsockname()[1]}"
        world.cluster("listed", listed, server=f"https://{listed.server}/sdk")
        world.cluster("redirected", server=redirecting["server"])
        world.cluster("plain", server=in_clear)
        world.cluster("plain-by-secret", server=in_clear, identityRef={"kind": "Secret", "name": "own"})
        unlisted = world.cluster("unlisted", other)
        servers = [listed.server, redirecting["server"], in_clear.removeprefix("http://")]
        operator = world.run(*mode, "--vsphere-insecure", listed=servers)
        for text, count in {"6.5.0": 1, "no redirect is followed": 1, "in clear": 2, "is not among": 1}.items():
            eventually(lambda text=text, count=count: str(answers()).count(text) >= count, text)
        if not mode:
            world.api.wait_for(unlisted, failing("list it in --credentials-servers") | {"/status/ready": None})
        operator.stop()
        plain.setblocking(False)
        with pytest.raises(BlockingIOError):
            plain.accept()
    assert not other.calls()
    world.reckon.check_replay()

    # A restart asks the log's questions again, also of a server that has since been struck off.
    calls = listed.calls()
    operator = world.run(*mode, listed=[])
    operator.wait_for_output(f"{listed.server}/sdk is not among")
    operator.stop()
    assert listed.calls() == calls


def test_a_hung_vcenter_delays_neither_other_clusters_nor_a_stop(world):
    vcenter = world.vcenter()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hung = world.cluster("hung", server=f"127.0.0.1:{silent.getsockname()[1]}")
        operator = world.run(listed=[vcenter.server, hung["spec"]["server"]])
        silent.settimeout(60)
        with silent.accept()[0]:
            world.api.wait_for(world.cluster("fine", vcenter), READY)
            operator.stop()
    assert "no reply within" not in operator.output, "all of that came before the hung call timed out"
    assert not world.api.get(hung, "/status")
    assert len(vcenter.calls("Logout")) == 1


def test_keep_alive_outlasts_the_idle_timeout_and_finds_an_outage(world):
    vcenter = world.vcenter(idle="2s")
    cluster = world.cluster("a", vcenter)
    world.run("--keep-alive-duration=100ms")
    vcenter.wait_for_calls("CurrentTime", 45)
    assert len(vcenter.calls("Login")) == 1
    vcenter.stop()
    world.api.wait_for(cluster, failing("/sdk: ") | {"/status/ready": True, "/status/vCenterVersion": "6.5.0"})
    world.reckon.check_replay()


def test_an_expired_session_is_replaced_without_a_word(world):
    vcenter = world.vcenter(idle="1s")
    cluster = world.cluster("a", vcenter)
    world.run("--enable-keep-alive=false", "--keep-alive-duration=100ms", "--sync-period=2500ms")
    ready = world.api.wait_for(cluster, READY)
    vcenter.wait_for_calls("Login", 2)
    start = ["RetrieveServiceContent", "Login"]
    assert [call["method"] for call in vcenter.calls()][:6] == [*start, "RetrieveProperties", "Logout", *start]
    assert not any(call["cookie"] for call in vcenter.calls("Login"))
    assert world.api.get(cluster) == ready


def test_a_fault_that_quotes_the_password_is_masked(world):
    fault = f"<faultcode>Bad</faultcode><faultstring><![CDATA[not {PASSWORD}!]]></faultstring>"
    with world.answering(500, body=f"<s:Envelope><s:Body><s:Fault>{fault}</s:Fault></s:Body></s:Envelope>") as spec:
        world.run(listed=[spec["server"]])
        world.api.wait_for(world.cluster("a", **spec), failing("^Bad: not <masked>!$"))


@pytest.mark.parametrize("world", ["example", *(["upstream"] if UPSTREAM.exists() else [])], indirect=True)
def test_identities_share_a_session_and_clean_up(world):
    api, vcenter = world.api, world.vcenter()
    own, shared = world.secret("own"), world.secret("shared")
    spec = {
        "secretName": "shared",
        "allowedNamespaces": {"selector": {"matchLabels": {"kubernetes.io/metadata.name": world.namespace}}},
    }
    identity = world.create("VSphereClusterIdentity", {"name": "i"}, spec)
    clusters = [
        world.cluster("by-secret", vcenter, identityRef={"kind": "Secret", "name": "own"}),
        world.cluster("by-identity", vcenter, identityRef={"kind": "VSphereClusterIdentity", "name": "i"}),
        world.cluster("by-file", vcenter),
    ]
    operator = world.run()
    for cluster in clusters:
        api.wait_for(cluster, READY)
    assert len(vcenter.calls("Login")) == 1
    operator.stop()

    mark = world.plane.audit_mark()
    operator = world.run()
    eventually(lambda: sum(r["type"] == "answer" for r in world.reckon.records()) >= 8, "the new answers")
    assert world.plane.writes(mark) == []

    api.patch(own, {"data": encoded({"password": "wrong"})})
    api.wait_for(clusters[0], failing("^ServerFaultCode: Login failure$"))
    vcenter.set_password("wrong")
    api.wait_for(clusters[0], READY)

    for doomed in [*clusters, identity]:
        api.delete(doomed)
    for doomed in [*clusters, identity, own, shared]:
        api.wait_until_gone(doomed)
    vcenter.wait_for_calls("Logout", 3)
    operator.stop()
    assert not holds(operator.output + world.log(), PASSWORD)
    assert holds(world.log("--show-secrets"), PASSWORD)
    world.reckon.check_replay()
    world.reckon("export", world.reckon.data_dir, "--out", bundle := world.folder / "bundle")
    assert not holds(str(world.reckon.records("--show-secrets", source=bundle)), PASSWORD)
    assert world.reckon.json("replay", bundle)["diverged"] == 0


def v1beta2_crds(folder):
    """Those of CAPV and that of the Cluster: today's, or else the examples under that version's name."""
    if UPSTREAM.exists():
        return UPSTREAM / "vsphere/crds-latest", UPSTREAM / "azure/crds-latest/cluster.x-k8s.io_clusters.yaml"
    text = (EXAMPLES / "crds/vsphere/crds.yaml").read_text().replace("v1beta1", "v1beta2")
    files = folder / "capv.yaml", folder / "cluster.yaml"
    for file, part in zip(files, reversed(text.split("---\n", 1)), strict=True):
        file.write_text(part)
    return files


def test_v1beta2_is_reconciled_once_its_clusters_are_served(new_plane, reckon, namespace, tmp_path):
    plane, (capv, cluster_api) = new_plane(), v1beta2_crds(tmp_path)
    api = plane.api
    api.install_crds(capv)
    with contextlib.closing(World(plane, reckon, namespace, tmp_path)) as world:
        world.version, vcenter = "v1beta2", world.vcenter()
        early = world.create("VSphereCluster", {"name": "early", "namespace": namespace}, {"server": vcenter.server})
        operator = world.run(*PORTS)
        missing = {f"{AVAILABLE}/reason": "KindNotServed", f"{AVAILABLE}/message": {"$regex": "serve Cluster in"}}
        api.wait_for(early, missing)
        assert "does not serve Cluster in" in wait_until_unready(operator, "kinds")

        api.install_crds(cluster_api)
        own, shared = world.secret("own"), world.secret("shared")
        spec = {"secretName": "shared", "allowedNamespaces": {}}
        identity = world.create("VSphereClusterIdentity", {"name": "i"}, spec)
        clusters = [
            world.cluster("by-secret", vcenter, identityRef={"kind": "Secret", "name": "own"}),
            world.cluster("by-identity", vcenter, identityRef={"kind": "VSphereClusterIdentity", "name": "i"}),
            world.cluster("by-file", vcenter, thumbprint=sha256(vcenter)),
        ]
        ready = {"/status/initialization/provisioned": True, "/status/conditions/[type=Ready]/status": "True"}
        ready["/status/deprecated/v1beta1/conditions/[type=VCenterAvailable]/status"] = "True"
        for cluster in clusters:
            api.wait_for(cluster, ready | {f"{AVAILABLE}/observedGeneration": 1})
        api.wait_for(identity, {"/status/ready": True, "/status/conditions/[type=Available]/status": "True"})
        api.wait_for(early, {AVAILABLE: None})
        wait_until_ready(operator)

        api.patch(clusters[2], {"spec": {"thumbprint": "00"}})
        api.wait_for(clusters[2], failing("does not match") | {f"{AVAILABLE}/observedGeneration": 2})
        owner = clusters[2]["metadata"]["ownerReferences"][0] | {"namespace": namespace}
        api.patch(owner, {"spec": {"paused": True}})
        api.wait_for(clusters[2], {"/status/conditions/[type=Paused]/status": "True"})
        for doomed in [*clusters[:2], identity]:
            api.delete(doomed)
        for doomed in [*clusters[:2], identity, own, shared]:
            api.wait_until_gone(doomed)
        operator.stop()
    assert not [event for event in plane.write_events() if event["responseStatus"]["code"] in (400, 403, 422)]
    reckon.check_replay()


@pytest.mark.parametrize("flag", ["--network-provider=nsx", "--keep-alive-duration=5", "--keep-alive-duration=-1m"])
def test_a_wrong_flag_is_refused_by_name(reckon, flag):
    assert flag.split("=")[0] in reckon("run", "--data-dir", reckon.data_dir, flag, exit_code=2).stderr


def test_a_role_in_one_namespace_is_enough(world):
    cluster = world.cluster("a", world.vcenter())
    account = Account(world.namespace, "namespaced")
    printed = world.reckon(*account.rbac_command(["--controllers=vsphere", "-n", world.namespace])).stdout
    namespaced = [item for item in json.loads(printed)["items"] if not item["kind"].startswith("Cluster")]
    kubeconfig = world.folder / "namespaced.kubeconfig"
    kubeconfig.write_text(world.plane.kubeconfig_text(account.token_with(world.api, namespaced)))
    operator = world.reckon.run(kubeconfig, *world.flags(), "-n", world.namespace)
    world.api.wait_for(cluster, READY)
    operator.stop()
    world.reckon.check_replay()
