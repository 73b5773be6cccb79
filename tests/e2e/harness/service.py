"""An HTTP service on loopback that keeps texts by path, for controllers that call outside systems."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class TextService:
    """A context manager. It takes GET, PUT and DELETE, and can fail or hold its replies back."""

    def __init__(self) -> None:
        self.texts: dict[str, str] = {}
        self.requests: list[tuple[str, str]] = []
        self.headers: list[dict[str, str]] = []
        self.failing = False
        self.held: set[tuple[str, str]] = set()  # (method, text): it is carried out, but not answered meanwhile.
        self._closed = threading.Event()
        service = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                service.headers.append({name.lower(): value for name, value in self.headers.items()})
                status, text = service._carry_out(self.command, self.path, body)
                try:
                    self.send_response(status)
                    self.send_header("Content-Length", str(len(text.encode())))
                    self.end_headers()
                    self.wfile.write(text.encode())
                except OSError:
                    pass  # The caller was killed.

            do_GET = do_PUT = do_DELETE = answer

            def log_message(self, format: str, *arguments: object) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def _carry_out(self, method: str, path: str, body: str) -> tuple[int, str]:
        self.requests.append((method, path))
        if self.failing:
            return 503, ""
        if method == "PUT":
            self.texts[path] = body
        text = self.texts.pop(path, None) if method == "DELETE" else self.texts.get(path)
        while (method, text) in self.held and not self._closed.wait(0.05):
            pass
        return (404, "") if text is None else (200, text)

    def count(self, method: str) -> int:
        return sum(sent == method for sent, _ in list(self.requests))

    def __enter__(self) -> "TextService":
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()
