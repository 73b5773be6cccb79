"""A container's probes."""

import contextlib
import http.client
import socket
import ssl
import subprocess
import time

from harness import Json
from postgres.container import Container
from postgres.network import NODE_IP

# Start-up and readiness are probed sooner than the Pods ask for, to keep the tests short.
SECONDS_WHILE_FAILING = 0.5
SECONDS_WHILE_PASSING = 2.0
FAILURES_TO_UNREADY = 4

_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
_TLS.check_hostname, _TLS.verify_mode = False, ssl.CERT_NONE  # As the kubelet's probes.


class Probes:
    def __init__(self, address: str, spec: Json, container: Container) -> None:
        self._address, self._spec, self._container = address, spec, container
        self._liveness = spec.get("livenessProbe", {"periodSeconds": 10, "failureThreshold": 3})
        self.started, self._unready, self._dead = False, FAILURES_TO_UNREADY, 0
        self._next_readiness = self._next_liveness = 0.0

    @property
    def ready(self) -> bool:
        return self._unready < FAILURES_TO_UNREADY

    @property
    def alive(self) -> bool:
        return bool(self._dead < self._liveness["failureThreshold"])

    def run_those_due(self) -> None:
        if time.monotonic() >= self._next_readiness:
            self.started = self.started or self._passes("startupProbe")
            self._unready = 0 if self.started and self._passes("readinessProbe") else self._unready + 1
            self._next_readiness = time.monotonic() + (
                SECONDS_WHILE_FAILING if self._unready else SECONDS_WHILE_PASSING
            )
        if self.started and time.monotonic() >= self._next_liveness:
            self._dead = 0 if self._passes("livenessProbe") else self._dead + 1
            self._next_liveness = time.monotonic() + self._liveness["periodSeconds"]

    def _passes(self, name: str) -> bool:
        if not (probe := self._spec.get(name)):
            return True
        timeout, source = probe["timeoutSeconds"], (NODE_IP, 0)
        try:
            if command := probe.get("exec"):
                return self._container.run(command["command"], timeout).returncode == 0
            if tcp := probe.get("tcpSocket"):
                socket.create_connection((self._address, tcp["port"]), timeout, source).close()
                return True
            get = probe["httpGet"]
            with contextlib.closing(
                http.client.HTTPSConnection(
                    self._address, get["port"], timeout=timeout, source_address=source, context=_TLS
                )
            ) as connection:
                connection.request("GET", get["path"])
                return connection.getresponse().status < 400
        except (OSError, http.client.HTTPException, subprocess.TimeoutExpired):
            return False
