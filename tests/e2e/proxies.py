"""Loopback proxies that stand between reckon and a test API server, and inject faults."""

from __future__ import annotations

import base64
import contextlib
import http.client
import http.server
import queue
import select
import socket
import socketserver
import ssl
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, cast

from harness.rights import SIGNERS


@dataclass
class Fault:
    """What the next request that `matches` gets. Status 0 closes the connection without a reply."""

    matches: Callable[[str, str], bool]
    status: int = 0
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    forward: bool = False  # The server still gets the request.


class _Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, handler: type[socketserver.BaseRequestHandler], upstream_port: int) -> None:
        super().__init__(("127.0.0.1", 0), handler)
        self.port = self.server_address[1]
        self.upstream_port = upstream_port
        self.clients: list[socket.socket] = []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def cut(self) -> None:
        """Breaks the streams that are open."""
        clients, self.clients = self.clients, []
        for client in clients:
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def server_close(self) -> None:
        self.shutdown()
        self.cut()
        super().server_close()


class _Relay(socketserver.BaseRequestHandler):
    server: TcpProxy

    def handle(self) -> None:
        self.server.clients.append(self.request)
        address = ("127.0.0.1", self.server.upstream_port)
        with contextlib.suppress(OSError), socket.create_connection(address) as upstream:
            opening = {b"C": self.open_http_tunnel, b"\x05": self.open_socks_tunnel}
            if not opening.get(self.request.recv(1, socket.MSG_PEEK), lambda: True)():
                return
            while True:
                source = select.select([self.request, upstream], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                if self.request not in self.server.frozen:
                    (upstream if source is self.request else self.request).sendall(data)

    def take(self, count: int) -> bytes:
        data: bytes = self.request.recv(count, socket.MSG_WAITALL)
        if len(data) < count:
            raise ConnectionError
        return data

    def open_http_tunnel(self) -> bool:
        head = b""
        while not head.endswith(b"\r\n\r\n"):
            head += self.take(1)
        if self.server.login and b"Basic " + base64.b64encode(self.server.login.encode()) not in head:
            self.request.sendall(b"HTTP/1.1 407 Sign in\r\nProxy-Authenticate: Basic\r\nContent-Length: 0\r\n\r\n")
            return False
        self.server.tunnels.append(head.split()[1].decode())
        self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        return True

    def open_socks_tunnel(self) -> bool:
        """RFC 1928, with the passwords of RFC 1929."""
        method = 2 if self.server.login else 0
        offered = method in self.take(self.take(2)[1])
        self.request.sendall(bytes([5, method if offered else 255]))
        if not offered:
            return False
        if self.server.login:
            user = self.take(self.take(2)[1])
            accepted = user + b":" + self.take(self.take(1)[0]) == self.server.login.encode()
            self.request.sendall(bytes([1, not accepted]))
            if not accepted:
                return False
        by_name = self.take(4)[3] == 3
        host = self.take(self.take(1)[0]).decode() if by_name else socket.inet_ntoa(self.take(4))
        self.server.tunnels.append(f"{host}:{int.from_bytes(self.take(2))}")
        self.request.sendall(bytes([5, 0, 0, 1, 127, 0, 0, 1, 0, 0]))
        return True


class TcpProxy(_Proxy):
    """Passes TLS and HTTP/2 through untouched. It also answers CONNECT and SOCKS5, always with the same upstream."""

    def __init__(self, upstream_port: int, login: str = "") -> None:
        self.login = login  # As "user:password", if a tunnel needs one.
        self.frozen: list[socket.socket] = []
        self.tunnels: list[str] = []
        super().__init__(_Relay, upstream_port)

    def freeze(self) -> None:
        """The open connections stay open and carry nothing more."""
        self.frozen = list(self.clients)


class _Forwarder(http.server.BaseHTTPRequestHandler):
    server: HttpProxy

    def forward(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = self.server.note(self.command, self.path, dict(self.headers))
        if self.command != "GET" and self.server.write_delay:
            self.server.hold_write()
        upstream = http.client.HTTPSConnection("127.0.0.1", self.server.upstream_port, context=self.server.trust)
        with contextlib.suppress(OSError, http.client.HTTPException), contextlib.closing(upstream):
            if not fault or fault.forward:
                del self.headers["Authorization"]
                self.headers["Authorization"] = f"Bearer {self.server.token}"
                # As a message, and not a dict, the headers keep their repeats.
                upstream.request(self.command, self.path.removeprefix("/prefix"), body, cast(Any, self.headers))
                reply = upstream.getresponse()
            if not fault:
                self.relay(reply)
            elif fault.status:
                self.begin(fault.status, fault.headers)
                self.wfile.write(fault.body)

    def begin(self, status: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def relay(self, reply: http.client.HTTPResponse) -> None:
        if "watch=1" in self.path:
            self.server.clients.append(self.request)
        kept = ("content-type", "content-encoding", "etag", "retry-after")
        self.begin(reply.status, {name: value for name, value in reply.getheaders() if name.lower() in kept})
        if "watch=1" in self.path and self.server.watch_delay:
            return self.relay_late(reply)
        while data := reply.read1(65536):
            self.wfile.write(data)

    def relay_late(self, reply: http.client.HTTPResponse) -> None:
        pieces: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()

        def deliver() -> None:
            with contextlib.suppress(OSError):
                for due, data in iter(pieces.get, (0, b"")):
                    time.sleep(max(due - time.monotonic(), 0))
                    self.wfile.write(data)

        courier = threading.Thread(target=deliver, daemon=True)
        courier.start()
        try:
            while courier.is_alive() and (data := reply.read1(65536)):
                pieces.put((time.monotonic() + self.server.watch_delay, data))
        finally:
            pieces.put((0, b""))
            courier.join()

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = forward

    def log_message(self, format: str, *args: object) -> None:
        pass


class HttpProxy(_Proxy):
    """Serves plain HTTP under /prefix, and signs requests in with `token`. cut() breaks the watches only."""

    def __init__(self, upstream_port: int, authority: str, token: str) -> None:
        self.trust = ssl.create_default_context(cafile=authority)
        self.token = token
        self.faults: list[Fault] = []
        self.watch_delay = 0.0  # Seconds by which the events of new watches are late.
        self.write_delay = 0.0
        self.most_writes_held = self._writes_held = 0
        self.requests: list[tuple[str, str, dict[str, str]]] = []
        self._lock = threading.Lock()
        super().__init__(_Forwarder, upstream_port)
        self.url = f"http://127.0.0.1:{self.port}/prefix"
        SIGNERS[self.url] = self

    def hold_write(self) -> None:
        with self._lock:
            self._writes_held += 1
            self.most_writes_held = max(self.most_writes_held, self._writes_held)
        time.sleep(self.write_delay)
        with self._lock:
            self._writes_held -= 1

    def note(self, method: str, path: str, headers: dict[str, str]) -> Fault | None:
        with self._lock:
            self.requests.append((method, path, headers))
            fault = next((fault for fault in self.faults if fault.matches(method, path)), None)
            if fault:
                self.faults.remove(fault)
            return fault
