"""Who can log in, and with what: roles, passwords and the user's own certificates."""

import pytest

from harness.api import ref
from harness.pki import make_pair
from postgres.certificates import issue
from postgres.database import NAMESPACE, WITH_ORDERS, manifest, secret
from postgres.objects import SECRETS

pytestmark = pytest.mark.postgres


def reloaded(obj):
    return obj | {"metadata": obj["metadata"] | {"labels": {"cnpg.io/reload": "true"}}}


def test_managed_roles_get_their_passwords_and_go(site, new_database):
    def password_of(role):
        texts = {"username": role, "password": "first"}
        return site.api.create(reloaded(secret(role, texts, "kubernetes.io/basic-auth")))

    def wait_for_login(role, password):
        options = f"user={role} password={password}"
        assert db.until(lambda: db.sql("select current_user", options=options), f"{role}'s login") == [role]

    role = {"name": "clerk", "login": True, "inRoles": ["pg_monitor"], "passwordSecret": {"name": "clerk"}}
    passwords = {name: password_of(name) for name in ("clerk", "auditor")}
    with site.killing_reckon():
        db = new_database("roles", {"managed": {"roles": [role]}})
        db.wait_until_healthy()
    spec = {"cluster": {"name": "roles"}, "name": "auditor", "login": True, "passwordSecret": {"name": "auditor"}}
    db.api.create(manifest("DatabaseRole", "auditor", spec))
    for name, password in passwords.items():
        wait_for_login(name, "first")
        db.api.patch(password, {"stringData": {"password": "second"}})
        wait_for_login(name, "second")
    assert db.sql("select pg_has_role('clerk', 'pg_monitor', 'member')") == ["t"]
    db.change({"managed": {"roles": [{"name": "clerk", "ensure": "absent"}]}})
    db.until(lambda: db.sql("select count(*) from pg_roles where rolname = 'clerk'") == ["0"], "the role to go")


def test_the_users_own_certificates_are_served_replicated_with_and_renewed(site, new_database, tmp_path):
    def served():
        """The certificate's file, once a client that checks the name against the user's CA gets in."""
        db.sql("select 1", options=f"hostaddr={address} host=own-rw sslmode=verify-full sslrootcert={ca.certificate}")
        return {"\n".join(db.run("cat", "/controller/certificates/server.crt", instance=name)) for name in db.pods()}

    ca = make_pair(tmp_path)
    server, client = issue(tmp_path, "own-rw", "serverAuth", ca), issue(tmp_path, "streaming_replica", "clientAuth", ca)
    site.api.create(secret("my-ca", {"ca.crt": ca.certificate.read_text()}))
    site.api.create(secret("my-client", client.files("tls"), "kubernetes.io/tls"))
    stored = site.api.create(reloaded(secret("my-server", server.files("tls"), "kubernetes.io/tls")))
    names = {"serverCASecret": "my-ca", "serverTLSSecret": "my-server"}
    names |= {"clientCASecret": "my-ca", "replicationTLSSecret": "my-client"}
    with site.killing_reckon():
        db = new_database("own", WITH_ORDERS | {"instances": 2, "certificates": names})
        db.wait_until_healthy()
    db.check_replication()
    address = site.runner.service_ip("own-rw")
    assert served() == {server.certificate.read_text().strip()}
    assert not any(db.api.get(ref(SECRETS, NAMESPACE, f"own-{each}")) for each in ("ca", "server", "replication"))

    renewed = issue(tmp_path, "own-rw", "serverAuth", ca)
    db.api.patch(stored, {"stringData": renewed.files("tls")})
    db.until(lambda: served() == {renewed.certificate.read_text().strip()}, "the renewed certificate")
    db.wait_until_healthy()
