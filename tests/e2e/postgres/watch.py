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
    """A context manager that gives `see` every object of a kind, and then each later version."""

    def __init__(self, plane: ControlPlane, kind: Kind, namespace: str, see: Callable[[Json], object]) -> None:
        super().__init__(daemon=True)
        self._see = see
        trusted = ssl.create_default_context(cafile=plane.ca_file)
        self._connection = http.client.HTTPSConnection("127.0.0.1", plane.port, context=trusted)
        path = plane.api.path(ref(kind, namespace), named=False) + "?watch=true&timeoutSeconds=86400"
        self._connection.request("GET", path, headers={"Authorization": f"Bearer {plane.tokens['admin']}"})
        self._reply = self._connection.getresponse()
        assert self._reply.status == 200, self._reply.read()

    def __enter__(self) -> "Watch":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):
            socket.socket.shutdown(self._connection.sock, socket.SHUT_RDWR)  # Beneath TLS, which the reader is in.
        self.join()
        self._connection.close()

    def run(self) -> None:
        with contextlib.suppress(OSError, http.client.HTTPException):
            for line in self._reply:
                if line.endswith(b"\n") and (event := json.loads(line))["type"] != "ERROR":
                    self._see(event["object"])
