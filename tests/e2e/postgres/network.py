"""A network that only these tests can see: a bridge, a namespace for each Pod, and a proxy for each Service."""

import contextlib
import ctypes
import itertools
import os
import socket
import subprocess
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import eventually
from harness.control_plane import MissingProgram

CLONE_NEWNET = 0x40000000
OPERATOR_IP = "10.99.0.1"  # The bridge's first address, so the one that reckon's requests come from.
NODE_IP = "10.99.0.2"  # The kubelet's. Each party has its own, so that a Pod can be cut off from one alone.
PROXY_IP = "10.99.0.3"  # What comes through a Service comes from here.
STORE_IP = "10.99.0.4"
CLIENT_IP = "10.99.0.5"
SERVICE_RANGE = "10.99.1.0/24"
API_IP = "10.99.1.1"
DIES_WITH_US = ["setpriv", "--pdeathsig", "KILL"]

Address = tuple[str, int]


def ip(*commands: str, inside: list[str] | None = None) -> None:
    subprocess.run([*(inside or []), "ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


@contextlib.contextmanager
def private_network() -> Iterator[None]:
    """Moves this thread, and so all that it starts, into a new network namespace with no way out."""
    libc = ctypes.CDLL(None, use_errno=True)
    with open("/proc/thread-self/ns/net") as original:
        if libc.unshare(CLONE_NEWNET) != 0:
            raise MissingProgram(f"the pod runner needs root, to make namespaces: {os.strerror(ctypes.get_errno())}")
        try:
            ip(
                "link set lo up",
                "link add name pods address 02:00:00:00:00:01 type bridge",
                f"address add {OPERATOR_IP}/16 dev pods",
                f"address add {NODE_IP}/16 dev pods",
                f"address add {PROXY_IP}/16 dev pods",
                "link set pods up",
            )
            yield
        finally:
            libc.setns(original.fileno(), CLONE_NEWNET)


class Sandbox:
    """A Pod's network and IPC namespaces. They last until close(), or until the thread that made them ends."""

    def __init__(self, number: int) -> None:
        """Number 0 is for clients."""
        self.ip = f"10.99.{2 + number // 250}.{1 + number % 250}" if number else CLIENT_IP
        self._holder = subprocess.Popen([*DIES_WITH_US, "unshare", "--net", "--ipc", "sleep", "infinity"])
        eventually(lambda: Path(f"/proc/{self._holder.pid}/comm").read_text() == "sleep\n", "a Pod's namespaces")
        self.enter = ["nsenter", "--target", str(self._holder.pid), "--net", "--ipc"]
        self._lock, self._metrics = threading.Lock(), itertools.count(1)
        link = f"pod{number}"
        ip(f"link add name {link} type veth peer name eth0 netns {self._holder.pid}", f"link set {link} master pods up")
        self._ip("link set lo up", f"address add {self.ip}/16 dev eth0", "link set eth0 up")

    @contextlib.contextmanager
    def cut_off_from(self, *addresses: str) -> Iterator[None]:
        """Packets vanish, as under a network policy. Cuts may overlap."""
        routes = [f"blackhole {address} metric {next(self._metrics)}" for address in addresses]
        self._ip(*(f"route add {route}" for route in routes))
        try:
            yield
        finally:
            self._ip(*(f"route del {route}" for route in routes))

    def _ip(self, *commands: str) -> None:
        with self._lock:
            if self._holder.poll() is None:
                ip(*commands, inside=self.enter)

    def close(self) -> None:
        with self._lock:
            self._holder.kill()
            self._holder.wait()


def _pump(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
    for end in (source, sink):
        with contextlib.suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)


class Proxy:
    """Hands each connection to whatever `backend` names at that moment. As with a Service, open ones stay."""

    def __init__(self, address: Address, backend: Callable[[], Address | None]) -> None:
        ip(f"address replace {address[0]}/16 dev pods")
        self.ip, self._backend = address[0], backend
        self._listener = socket.create_server(address)
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=[self._listener.accept()[0]], daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client, contextlib.suppress(OSError):
            if not (backend := self._backend()):
                return
            source = ("127.0.0.1" if backend[0] == "127.0.0.1" else PROXY_IP, 0)
            with socket.create_connection(backend, timeout=5, source_address=source) as server:
                server.settimeout(None)
                for end in (client, server):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                back = threading.Thread(target=_pump, args=[server, client], daemon=True)
                back.start()
                _pump(client, server)
                back.join()

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
