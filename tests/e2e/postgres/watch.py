"""A watch, so that nothing has to poll the API server while all is quiet."""

import contextlib
import http.client
import json
import socket
import ssl
import threading
from collections.abc import Callable

from harness import Json
from harness.api import Kind, ref
from harness.control_plane import ControlPlane


class Watch(threading.Thread):
    """A context manager that gives `see` every object of a kind, and then each later version. Some may be repeated."""

    def __init__(self, plane: ControlPlane, kind: Kind, namespace: str, see: Callable[[Json], object]) -> None:
        super().__init__(daemon=True)
        self._plane, self._see, self._closing = plane, see, threading.Event()
        self._path = plane.api.path(ref(kind, namespace), named=False) + "?watch=true&resourceVersion=0"
        self._open()

    def _open(self) -> None:
        trusted = ssl.create_default_context(cafile=self._plane.ca_file)
        connection = http.client.HTTPSConnection("127.0.0.1", self._plane.port, context=trusted)
        connection.request("GET", self._path, headers={"Authorization": f"Bearer {self._plane.tokens['admin']}"})
        self._socket, self._reply = connection.sock, connection.getresponse()

    def __enter__(self) -> "Watch":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        while self.is_alive():
            with contextlib.suppress(OSError):
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)  # Beneath TLS, which the reader is in.
            self.join(0.2)

    def run(self) -> None:
        while True:
            with self._socket, self._reply, contextlib.suppress(OSError, http.client.HTTPException):
                for line in self._reply if self._reply.status == 200 else []:
                    if line.endswith(b"\n") and (event := json.loads(line))["type"] != "ERROR":
                        self._see(event["object"])
            if self._closing.wait(0.2):
                return
            self._open()
