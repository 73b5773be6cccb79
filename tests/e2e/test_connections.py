"""The HTTP client at the socket: protocols, broken connections and streams, TLS, and proxies."""

import contextlib
import socket
import ssl
import time

import pytest

from fronts import HEADER_TABLE_SIZE, INITIAL_WINDOW_SIZE, MAX_CONCURRENT_STREAMS, Front, Http2Link, Link, Mishap
from harness import eventually
from harness.aks import AGENT_POOL, POOL
from harness.pki import make_pair, mount
from proxies import HttpProxy, TcpProxy
from steady_pool import kubeconfig_with

# Less than a watch lasts or a write may take, so that passing cannot be owed to a deadline.
PROMPTLY = 25
LOOPBACK = "IP:127.0.0.1"


@pytest.fixture
def ca(tmp_path):
    return make_pair(tmp_path)


@pytest.fixture
def new_front(plane, ca, tmp_path):
    with contextlib.ExitStack() as stack:
        pair = make_pair(tmp_path, LOOPBACK, ca=ca)
        yield lambda protocol: stack.enter_context(Front(pair, plane.port, plane.ca_file, protocol))


def trusting(file):
    return {"certificate-authority": str(file), "certificate-authority-data": None}


def behind(front, ca):
    return {"server": front.url, **trusting(ca.certificate)}


def refusal(plane, reckon, cluster):
    since, kubeconfig = plane.audit_mark(), kubeconfig_with(plane, reckon, cluster)
    flags = ("--controllers=aks-pool", "--kubeconfig", kubeconfig, "--data-dir", reckon.data_dir)
    said = reckon("run", *flags, exit_code=2).stderr
    assert [event for event in plane.requests(since) if event["requestURI"].endswith("/kube-system")] == []
    return said


@pytest.mark.parametrize("protocol", ["h2", "http/1.1", ""])
def test_replies_may_come_in_splinters(pool, new_front, ca, protocol):
    front = new_front(protocol)
    front.splinter = True
    pool.start(behind(front, ca))
    pool.follows(PROMPTLY)
    pool.finish()
    assert '"level":"warning"' not in pool.operator.output


@pytest.mark.parametrize("protocol", ["h2", "http/1.1"])
def test_a_broken_connection_is_replaced(pool, new_front, ca, protocol):
    front = new_front(protocol)
    pool.start(behind(front, ca))
    for fault in (Link.close, Link.drop, Link.reset, Link.garble):
        before = len(front.links)
        front.each(fault)
        pool.follows(PROMPTLY)
        assert len(front.links) > before, fault.__name__
    pool.finish()


def test_pings_resets_and_goaway(pool, new_front, ca):
    front = new_front("h2")
    pool.start(behind(front, ca))
    connections = len(front.links)
    front.each(Http2Link.ping)
    front.each(Http2Link.reset_streams)
    pool.follows(PROMPTLY)
    # The connection for lists is idle, and is read only when it is next used.
    eventually(lambda: front.pings_answered >= connections - 1, "an answer on the watches' and the writes' connection")
    front.each(Http2Link.go_away)
    pool.follows(PROMPTLY)
    assert len(front.links) > connections
    pool.finish()


@pytest.mark.parametrize("streams", [1, 3])
def test_the_servers_limits_are_kept(pool, new_front, ca, streams):
    """There are more watches than one connection may carry."""
    front = new_front("h2")
    front.settings = {MAX_CONCURRENT_STREAMS: streams, INITIAL_WINDOW_SIZE: 100, HEADER_TABLE_SIZE: 0}
    began = time.monotonic()
    pool.start(behind(front, ca))
    for number in range(5):
        pool.shop.add_pool(f"p{number}")
    pool.follows()
    pool.plane.api.wait_for(pool.shop.ref(AGENT_POOL, "p4"))
    assert time.monotonic() - began < PROMPTLY
    pool.finish()
    assert front.breaches == []


@pytest.mark.parametrize(("protocol", "mishaps"), [("h2", list(Mishap)), ("http/1.1", [Mishap.CLOSED_BEFORE_REPLY])])
def test_an_interrupted_write_is_decided_again_and_never_resent(pool, new_front, ca, protocol, mishaps):
    front = new_front(protocol)
    pool.start(behind(front, ca))
    for mishap in mishaps:
        front.mishaps.append(mishap)
        pool.follows(PROMPTLY)
        assert front.mishaps == []
    pool.follows(PROMPTLY)
    pool.finish()


@pytest.mark.parametrize("protocol", ["h2", "http/1.1"])
def test_bodies_may_be_larger_than_any_window(pool, new_front, ca, protocol):
    pool.start(behind(new_front(protocol), ca))
    for letter in "abcdefgh":
        tags = {"big": letter * 400_000}
        pool.plane.api.patch(pool.shop.ref(POOL, "web"), {"spec": {"additionalTags": tags}})
        pool.plane.api.wait_for(pool.shop.ref(AGENT_POOL, "web"), {"/spec/tags": tags}, PROMPTLY)
    pool.finish()


@pytest.mark.long
def test_silent_streams_on_a_live_connection_are_replaced(pool, new_front, ca):
    front = new_front("h2")
    pool.start(behind(front, ca))
    time.sleep(2)
    front.each(Http2Link.mute_streams)
    pool.follows(90)
    pool.operator.wait_for_output("went silent")
    pool.finish()


FLAWS = ["expired", "another name", "another authority"]


def flawed_pair(folder, ca, flaw):
    name = "DNS:other.example" if flaw == "another name" else LOOPBACK
    signer = make_pair(folder) if flaw == "another authority" else ca
    return make_pair(folder, name, -1 if flaw == "expired" else 1, signer)


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_bad_certificate_gets_no_request(plane, reckon, ca, tmp_path, flaw):
    with Front(flawed_pair(tmp_path, ca, flaw), plane.port, plane.ca_file, "h2") as front:
        assert "its certificate is" in refusal(plane, reckon, behind(front, ca))


@pytest.mark.parametrize("server_name", [None, "api.example"])
@pytest.mark.parametrize("flaw", FLAWS)
def test_a_bad_certificate_gets_no_watch(pool, new_front, ca, tmp_path, flaw, server_name):
    """libcurl checks the first connection, but not those for watches and writes."""
    front, good = new_front("h2"), make_pair(tmp_path, f"{LOOPBACK},DNS:api.example", ca=ca)
    front.present(good)
    pool.start(behind(front, ca) | {"tls-server-name": server_name})
    connections = len(front.links)
    front.present(flawed_pair(tmp_path, ca, flaw))
    front.each(Link.close)
    pool.operator.wait_for_output("its certificate is")
    assert len(front.links) == connections
    front.present(good)
    pool.follows(PROMPTLY)
    pool.finish()


def test_every_connection_sends_the_server_name_and_may_skip_the_check(pool, new_front):
    front, names = new_front("h2"), []
    front.tls.sni_callback = lambda _socket, name, _context: names.append(name)
    trust = {"certificate-authority-data": None, "insecure-skip-tls-verify": True}
    pool.start({"server": front.url, "tls-server-name": "other.invalid", **trust})
    pool.finish()
    assert names == ["other.invalid"] * 3


def test_intermediate_authorities_are_trusted_and_presented(pool, plane, new_front, ca, tmp_path):
    front, intermediate = new_front("h2"), make_pair(tmp_path, ca=ca)
    front.present(make_pair(tmp_path, LOOPBACK, ca=intermediate))
    front.tls.verify_mode = ssl.CERT_REQUIRED
    front.tls.load_verify_locations(ca.certificate)
    client = make_pair(tmp_path, "DNS:client.example", ca=(issuer := make_pair(tmp_path, ca=ca)))
    (chain := tmp_path / "chain.crt").write_text(client.certificate.read_text() + issuer.certificate.read_text())
    user = {"token": plane.tokens["reckon"], "client-certificate": str(chain), "client-key": str(client.key)}
    pool.start(behind(front, intermediate), user=user)
    pool.finish()
    assert '"level":"warning"' not in pool.operator.output


def test_the_server_may_change_its_protocol(pool, new_front, ca):
    front = new_front("h2")
    pool.start(behind(front, ca))
    for protocol in ("http/1.1", "h2"):
        front.offer(protocol)
        front.each(Link.close)
        pool.follows(PROMPTLY)
    pool.finish()


def test_tls_1_2_will_do(pool, new_front, ca):
    front = new_front("h2")
    front.tls.maximum_version = ssl.TLSVersion.TLSv1_2
    pool.start(behind(front, ca))
    pool.finish()


def test_a_server_without_tls_is_refused(plane, reckon):
    with HttpProxy(plane.port, str(plane.ca_file), plane.tokens["reckon"]) as plain:
        assert "cannot reach" in refusal(plane, reckon, {"server": f"https://127.0.0.1:{plain.port}"})


@pytest.mark.long
def test_a_handshake_that_is_never_answered_ends_the_start(plane, reckon):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        server = f"https://127.0.0.1:{mute.getsockname()[1]}"
        assert "no answer in time" in refusal(plane, reckon, {"server": server})


def test_a_new_authority_is_trusted_once_its_file_has_it(pool, new_front, ca, tmp_path):
    front, new_ca, folder = new_front("h2"), make_pair(tmp_path), tmp_path / "mounted"
    mount(folder, {"ca.crt": ca.certificate.read_text()})
    pool.start({"server": front.url, **trusting(folder / "ca.crt")})
    front.present(make_pair(tmp_path, LOOPBACK, ca=new_ca))
    front.each(Link.close)
    pool.operator.wait_for_output("its certificate is")
    pool.edit()
    assert pool.plane.api.get(pool.shop.ref(AGENT_POOL, "web"), "/spec/vmSize") != "size1"
    mount(folder, {"ca.crt": new_ca.certificate.read_text()})
    pool.await_edit(PROMPTLY)
    pool.finish()


@contextlib.contextmanager
def tunnel(plane, scheme, login, pair):
    """Yields the proxy and its port."""
    with TcpProxy(plane.port, login) as proxy:
        if scheme != "https":
            yield proxy, proxy.port
        else:
            with Front(pair, proxy.port) as front:
                yield proxy, front.port


@pytest.mark.parametrize("login", ["", "me:p@ss"])
@pytest.mark.parametrize("scheme", ["http", "https", "socks5"])
def test_through_a_proxy(pool, plane, ca, tmp_path, scheme, login):
    """As in kubectl, the kubeconfig's authority vouches for an HTTPS proxy too."""
    (tmp_path / "both.crt").write_text(plane.ca_file.read_text() + ca.certificate.read_text())
    with tunnel(plane, scheme, login, make_pair(tmp_path, LOOPBACK, ca=ca)) as (proxy, port):
        url = f"{scheme}://{'me:p%40ss@' if login else ''}127.0.0.1:{port}"
        pool.start({"proxy-url": url, **trusting(tmp_path / "both.crt")})
        assert '"level":"warning"' not in pool.operator.output  # As when a reply is stuck in a buffer.
        before = len(proxy.tunnels)
        proxy.cut()
        pool.follows(PROMPTLY)
        pool.finish()
    assert len(proxy.tunnels) > before > 0 and set(proxy.tunnels) == {f"127.0.0.1:{plane.port}"}
    assert "p%40ss" not in pool.operator.output


@pytest.mark.parametrize("scheme", ["http", "https", "socks5"])
def test_a_proxy_that_refuses_or_is_not_trusted_is_not_bypassed(plane, reckon, tmp_path, scheme):
    password = "right" if scheme == "https" else "wrong"
    with tunnel(plane, scheme, "me:right", make_pair(tmp_path, LOOPBACK)) as (proxy, port):
        said = refusal(plane, reckon, {"proxy-url": f"{scheme}://me:{password}@127.0.0.1:{port}"})
    assert proxy.tunnels == [] and f":{password}" not in said
    assert ("certificate" if scheme == "https" else "proxy") in said
