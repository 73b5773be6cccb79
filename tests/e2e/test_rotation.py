"""Credentials that change or expire under a running operator."""

import json
import subprocess
import time
from datetime import UTC, datetime, timedelta

import pytest

from harness import eventually
from harness.control_plane import ControlPlane
from harness.pki import make_pair, mount
from steady_pool import SteadyPool

SIGNER = (
    "[ca]\ndefault_ca=c\n[c]\ndatabase=index\nnew_certs_dir=.\nrand_serial=yes\npolicy=p\n[p]\nCN=supplied\nO=supplied"
)


def in_seconds(count):
    return datetime.now(UTC) + timedelta(seconds=count)


def users_since(plane, mark):
    return {event["user"].get("username") for event in plane.write_events(mark)}


def writes_as(pool, user):
    mark = pool.plane.audit_mark()
    pool.follows()
    return eventually(lambda: users_since(pool.plane, mark), "the audit log") == {user}


class Plugin:
    """It prints what `credential` holds at the time, or fails if that is missing, and notes each run."""

    def __init__(self, folder):
        self.credential, self._runs = folder / "credential", folder / "runs"
        script = f'echo >>"{self._runs}"; cat "{self.credential}"'
        settings = {"command": "sh", "args": ["-c", script], "interactiveMode": "Never"}
        self.user = {"exec": {"apiVersion": "client.authentication.k8s.io/v1", **settings}}

    def issue(self, seconds, **status):
        status["expirationTimestamp"] = in_seconds(seconds).strftime("%Y-%m-%dT%H:%M:%SZ")
        text = json.dumps({"apiVersion": self.user["exec"]["apiVersion"], "kind": "ExecCredential", "status": status})
        (draft := self.credential.with_suffix(".new")).write_text(text)
        draft.rename(self.credential)

    def runs(self):
        return len(self._runs.read_text())


def test_a_plugin_runs_again_at_expiry_and_may_fail_for_a_while(pool, plane, tmp_path):
    plugin = Plugin(tmp_path)
    plugin.issue(3, token=plane.tokens["reckon"])
    pool.start({}, user=plugin.user)
    plugin.credential.unlink()
    eventually(lambda: pool.edit() or "status 1" in pool.operator.output, "the plugin's failure", pause=0.3)
    plugin.issue(3600, token=plane.tokens["spare"])
    eventually(lambda: writes_as(pool, "spare"), "the new token")
    runs = plugin.runs()
    time.sleep(1.5)
    assert writes_as(pool, "spare") and plugin.runs() == runs
    pool.finish()
    assert not any(token in pool.operator.output for token in plane.tokens.values())


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    folder = tmp_path_factory.mktemp("authority")
    (folder / "signer.cnf").write_text(SIGNER)
    return make_pair(folder)


@pytest.fixture(scope="module")
def certified_plane(authority, tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("plane"), [f"--client-ca-file={authority.certificate}"]) as plane:
        yield plane


@pytest.fixture
def certified_pool(certified_plane, reckon, namespace):
    yield SteadyPool(certified_plane, reckon, namespace)
    reckon.kill_all()
    certified_plane.api.wipe()


def client_files(authority, user, seconds):
    folder = authority.key.parent
    (folder / "index").write_text("")
    for command in (
        f"req -newkey rsa:2048 -nodes -subj /CN={user}/O=system:masters -keyout key -out csr",
        f"ca -batch -notext -config signer.cnf -md sha256 -cert {authority.certificate.name} -in csr -out crt"
        f" -keyfile {authority.key.name} -enddate {in_seconds(seconds):%y%m%d%H%M%SZ}",
    ):
        subprocess.run(["openssl", *command.split()], cwd=folder, check=True, capture_output=True)
    return {"tls.crt": (folder / "crt").read_text(), "tls.key": (folder / "key").read_text()}


def from_files(folder):
    return {"client-certificate": str(folder / "tls.crt"), "client-key": str(folder / "tls.key")}


@pytest.mark.long
def test_a_renewed_client_certificate_is_used_within_a_minute(certified_pool, authority, tmp_path):
    mount(tmp_path, client_files(authority, "first", 3600))
    certified_pool.start({}, user=from_files(tmp_path))
    assert writes_as(certified_pool, "first")
    mount(tmp_path, client_files(authority, "second", 3600))
    eventually(lambda: writes_as(certified_pool, "second"), "the new certificate", timeout=70, pause=2)
    certified_pool.finish()
    assert '"level":"error"' not in certified_pool.operator.output


@pytest.mark.long
def test_an_expired_client_certificate_is_replaced_even_if_its_key_comes_late(certified_pool, authority, tmp_path):
    # The old one must outlast the start, even on a busy machine.
    new, old = client_files(authority, "second", 3600), client_files(authority, "first", 40)
    mount(tmp_path, old)
    certified_pool.start({}, user=from_files(tmp_path))
    operator = certified_pool.operator
    eventually(lambda: certified_pool.edit() or "401" in operator.output, "the expiry", timeout=70, pause=1)
    mount(tmp_path, old | {"tls.crt": new["tls.crt"]})
    operator.wait_for_output("do not match")
    mount(tmp_path, new)
    eventually(lambda: writes_as(certified_pool, "second"), "the new certificate")
    certified_pool.finish()


@pytest.mark.long
def test_a_plugins_certificate_is_replaced_before_it_expires(certified_pool, authority, tmp_path):
    plugin = Plugin(tmp_path)

    def issue(user, seconds):
        files = client_files(authority, user, seconds)
        plugin.issue(seconds, clientCertificateData=files["tls.crt"], clientKeyData=files["tls.key"])

    issue("first", 20)
    certified_pool.start({}, user=plugin.user)
    issue("second", 3600)
    eventually(lambda: writes_as(certified_pool, "second"), "the new certificate", pause=1)
    certified_pool.finish()
    assert plugin.runs() == 2 and "(HTTP 401)" not in certified_pool.operator.output
