"""The kubelet's endpoint for exec, to which the API server passes WebSockets. It takes no input."""

import base64
import hashlib
import json
import ssl
import struct
import threading
import urllib.parse
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from harness import Json
from harness.pki import make_pair
from postgres.container import Container
from postgres.network import NODE_IP

PORT = 10250
PROTOCOLS = ("v4.channel.k8s.io", "v5.channel.k8s.io")
KEY_SUFFIX = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"  # RFC 6455, 1.3
BINARY, CLOSE = 0x2, 0x8
STDOUT, STDERR, STATUS = b"\1", b"\2", b"\3"


def _frame(opcode: int, payload: bytes) -> bytes:
    if len(payload) < 126:
        return struct.pack("!BB", 0x80 | opcode, len(payload)) + payload
    if len(payload) < 1 << 16:
        return struct.pack("!BBH", 0x80 | opcode, 126, len(payload)) + payload
    return struct.pack("!BBQ", 0x80 | opcode, 127, len(payload)) + payload


def _status(exit_code: int) -> Json:
    if exit_code == 0:
        return {"metadata": {}, "status": "Success"}
    details = {"causes": [{"reason": "ExitCode", "message": str(exit_code)}]}
    return {"status": "Failure", "message": f"exit code {exit_code}", "reason": "NonZeroExitCode", "details": details}


class ExecServer:
    """`find` takes the names of a Pod and a container, and raises OSError if that does not run."""

    def __init__(self, folder: Path, find: Callable[[str, str], Container]) -> None:
        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"

            def do_GET(self) -> None:
                self.close_connection = True
                url = urllib.parse.urlsplit(self.path)
                query = urllib.parse.parse_qs(url.query, keep_blank_values=True)
                offered = [word.strip() for word in self.headers.get("Sec-WebSocket-Protocol", "").split(",")]
                protocol = next((each for each in offered if each in PROTOCOLS), None)
                if not url.path.startswith("/exec/") or not protocol or "input" in query:
                    return self.send_error(400, "only exec over a WebSocket, without input, is served")
                try:
                    container = find(*url.path.split("/")[3:])
                except OSError as error:
                    return self.send_error(404, str(error))
                self._upgrade(protocol)
                try:
                    done = container.run(query["command"])
                    outputs = [("output", STDOUT + done.stdout), ("error", STDERR + done.stderr)]
                    messages = [message for stream, message in outputs if stream in query and message[1:]]
                    status = _status(done.returncode)
                except OSError as error:
                    messages, status = [], {"status": "Failure", "message": str(error), "reason": "InternalError"}
                frames = [_frame(BINARY, message) for message in [*messages, STATUS + json.dumps(status).encode()]]
                self.wfile.write(b"".join(frames) + _frame(CLOSE, struct.pack("!H", 1000)))

            def _upgrade(self, protocol: str) -> None:
                digest = hashlib.sha1((self.headers["Sec-WebSocket-Key"] + KEY_SUFFIX).encode()).digest()
                self.send_response(101)
                self.send_header("Upgrade", "websocket")
                self.send_header("Connection", "Upgrade")
                self.send_header("Sec-WebSocket-Accept", base64.b64encode(digest).decode())
                self.send_header("Sec-WebSocket-Protocol", protocol)
                self.end_headers()
                self.wfile.write(_frame(BINARY, STDOUT))  # As a kubelet, to say that the streams are ready.

            def log_message(self, format: str, *arguments: object) -> None:
                pass

        class Server(ThreadingHTTPServer):
            def handle_error(self, *_: object) -> None:
                """The caller may have been killed."""

        pair, tls = make_pair(folder, f"IP:{NODE_IP}"), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(pair.certificate, pair.key)
        self._server = Server((NODE_IP, PORT), Handler)
        self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
