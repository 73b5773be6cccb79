"""A proxy in front of a control plane that keeps all that the API server sends through it."""

import asyncio
import contextlib
import ssl
import threading

from harness.control_plane import ControlPlane


class Tap:
    """A context manager. It has the API server's certificate, and speaks HTTP/1.1."""

    def __init__(self, plane: ControlPlane) -> None:
        self._plane = plane
        self._replies: list[bytearray] = []
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(plane.ca_file, plane.ca_file.with_suffix(".key"))
        self._server = self._loop.run_until_complete(asyncio.start_server(self._relay, "127.0.0.1", 0, ssl=tls))
        self.url = f"https://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    def __enter__(self) -> "Tap":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._server.close()
        for task in asyncio.all_tasks(self._loop):
            task.cancel()
        self._loop.run_until_complete(asyncio.sleep(0.1))
        self._loop.close()

    @property
    def received(self) -> bytes:
        return b"".join(self._replies)

    async def _relay(self, from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        tls = ssl.create_default_context(cafile=self._plane.ca_file)
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self._plane.port, ssl=tls)
        self._replies.append(kept := bytearray())
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.gather(_copy(from_client, to_server, bytearray()), _copy(from_server, to_client, kept))


async def _copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter, kept: bytearray) -> None:
    with contextlib.suppress(OSError), contextlib.closing(sink):
        while data := await source.read(1 << 16):
            kept += data
            sink.write(data)
