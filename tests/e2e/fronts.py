"""A loopback TLS server in front of another port. It misbehaves at the level of sockets and of HTTP/2 frames."""

from __future__ import annotations

import asyncio
import contextlib
import enum
import socket
import ssl
import struct
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness.pki import Pair

# RFC 9113.
DATA, HEADERS, RST_STREAM, SETTINGS, PING, GOAWAY, WINDOW_UPDATE, CONTINUATION = 0, 1, 3, 4, 6, 7, 8, 9
END_STREAM, ACK, END_HEADERS, PADDED = 1, 1, 4, 8
HEADER_TABLE_SIZE, MAX_CONCURRENT_STREAMS, INITIAL_WINDOW_SIZE = 1, 3, 4
INTERNAL_ERROR, REFUSED_STREAM = 2, 7
PREFACE_BYTES = 24


class Mishap(enum.Enum):
    """What befalls a write. Only the first applies to HTTP/1.1 too."""

    CLOSED_BEFORE_REPLY = enum.auto()
    RESET_DURING_REPLY = enum.auto()
    GOAWAY_BEFORE_REPLY = enum.auto()
    GOAWAY_UNPROCESSED = enum.auto()
    REFUSED = enum.auto()


@dataclass
class Frame:
    type: int
    flags: int = 0
    stream: int = 0
    payload: bytes = b""

    def __bytes__(self) -> bytes:
        return len(self.payload).to_bytes(3) + struct.pack("!BBI", self.type, self.flags, self.stream) + self.payload

    @staticmethod
    async def read(source: asyncio.StreamReader) -> Frame:
        head = await source.readexactly(9)
        kind, flags, stream = struct.unpack("!BBI", head[3:])
        return Frame(kind, flags, stream, await source.readexactly(int.from_bytes(head[:3])))

    def ends_stream(self) -> bool:
        return self.type == RST_STREAM or (self.type in (DATA, HEADERS) and bool(self.flags & END_STREAM))

    def splinters(self) -> list[Frame]:
        """The same in many frames: headers with continuations, and padded data among frames of an unknown type."""
        if self.type not in (DATA, HEADERS):
            return [self]
        size = len(self.payload) // 4 + 1 if self.type == HEADERS else 97
        parts = [self.payload[at : at + size] for at in range(0, len(self.payload), size)]
        if self.type == DATA:
            padded = [Frame(DATA, PADDED, self.stream, b"\x02" + part + bytes(2)) for part in parts]
            return [*padded, Frame(0xEE, 0, self.stream, b"?"), Frame(DATA, self.flags, self.stream)]
        first = Frame(HEADERS, self.flags & END_STREAM, self.stream, parts[0])
        rest = [Frame(CONTINUATION, 0, self.stream, part) for part in parts[1:]]
        return [first, *rest, Frame(CONTINUATION, self.flags & END_HEADERS, self.stream)]


class Link:
    """One connection, as bytes."""

    def __init__(self, front: Front, to_client: asyncio.StreamWriter, to_server: asyncio.StreamWriter) -> None:
        self.front, self.to_client, self.to_server = front, to_client, to_server
        self._doomed = False

    async def carry_requests(self, source: asyncio.StreamReader) -> None:
        while data := await source.read(1 << 16):
            self._doomed |= data.startswith((b"POST ", b"PATCH ")) and self.front.next_mishap() is not None
            self.to_server.write(data)

    async def carry_replies(self, source: asyncio.StreamReader) -> None:
        while (data := await source.read(1 << 16)) and not self._doomed:
            for piece in [data[at : at + 7] for at in range(0, len(data), 7)] if self.front.splinter else [data]:
                self.to_client.write(piece)

    def close(self) -> None:
        self.to_client.close()

    def drop(self) -> None:
        """Without TLS's close_notify."""
        self.to_client.transport.abort()

    def reset(self) -> None:
        with contextlib.suppress(OSError):
            linger = struct.pack("ii", 1, 0)
            self.to_client.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
        self.drop()

    def garble(self) -> None:
        self.to_client.write(b"\xff" * 100)


class Http2Link(Link):
    """It reads no header, so every header block must pass: HPACK has state. A request with a body is a write."""

    def __init__(self, front: Front, to_client: asyncio.StreamWriter, to_server: asyncio.StreamWriter) -> None:
        super().__init__(front, to_client, to_server)
        self._open: set[int] = set()
        self._muted: set[int] = set()
        self._mishaps: dict[int, Mishap | None] = {}
        self._newest, self._gone_away, self._settings_taken = 0, False, False

    def _tell(self, frame: Frame) -> None:
        for piece in frame.splinters() if self.front.splinter else [frame]:
            self.to_client.write(bytes(piece))

    async def carry_requests(self, source: asyncio.StreamReader) -> None:
        self.to_server.write(await source.readexactly(PREFACE_BYTES))
        while True:
            self._take_request(await Frame.read(source))

    def _take_request(self, frame: Frame) -> None:
        if frame.type == HEADERS and not self._gone_away:
            return self._open_stream(frame)
        if frame.stream > self._newest or frame.stream in self._muted:
            return
        if frame.type == SETTINGS and frame.flags & ACK:
            self._settings_taken = True
        elif frame.type == PING and frame.flags & ACK and frame.payload == b"fronting":
            self.front.pings_answered += 1
        elif frame.type == RST_STREAM:
            self._open.discard(frame.stream)
        elif frame.type == DATA and frame.payload and INITIAL_WINDOW_SIZE in self.front.settings:
            self._check_limit(INITIAL_WINDOW_SIZE, len(frame.payload))
            self._tell(Frame(WINDOW_UPDATE, 0, frame.stream, len(frame.payload).to_bytes(4)))
        self.to_server.write(bytes(frame))

    def _open_stream(self, frame: Frame) -> None:
        mishap = self._mishaps[frame.stream] = None if frame.ends_stream() else self.front.next_mishap()
        if mishap == Mishap.GOAWAY_UNPROCESSED:
            return self.go_away()
        self._newest = frame.stream
        self._open.add(frame.stream)
        self._check_limit(MAX_CONCURRENT_STREAMS, len(self._open))
        self.to_server.write(bytes(frame))
        if mishap == Mishap.REFUSED:
            self._reset_stream(frame.stream, REFUSED_STREAM)
        elif mishap == Mishap.GOAWAY_BEFORE_REPLY:
            self.go_away()

    def _check_limit(self, setting: int, used: int) -> None:
        if self._settings_taken and used > self.front.settings.get(setting, used):
            self.front.breaches.append(f"{used} is beyond setting {setting}")

    async def carry_replies(self, source: asyncio.StreamReader) -> None:
        while True:
            frame = await Frame.read(source)
            mishap = self._mishaps.get(frame.stream) if frame.type == HEADERS else None
            if mishap == Mishap.CLOSED_BEFORE_REPLY:
                return
            self._take_reply(frame)
            if mishap == Mishap.RESET_DURING_REPLY:
                self._reset_stream(frame.stream, INTERNAL_ERROR)

    def _take_reply(self, frame: Frame) -> None:
        if frame.type == SETTINGS and not frame.flags & ACK:
            settings = dict(struct.iter_unpack("!HI", frame.payload)) | self.front.settings
            frame.payload = b"".join(struct.pack("!HI", *setting) for setting in settings.items())
        if frame.type == WINDOW_UPDATE and frame.stream and INITIAL_WINDOW_SIZE in self.front.settings:
            return
        if frame.stream not in self._muted or frame.type in (HEADERS, CONTINUATION):
            self._tell(frame)
            if frame.ends_stream():
                self._open.discard(frame.stream)

    def _reset_stream(self, stream: int, code: int) -> None:
        self._open.discard(stream)
        self._muted.add(stream)
        for sink in (self.to_client, self.to_server):
            sink.write(bytes(Frame(RST_STREAM, 0, stream, code.to_bytes(4))))

    def reset_streams(self) -> None:
        for stream in list(self._open):
            self._reset_stream(stream, INTERNAL_ERROR)

    def mute_streams(self) -> None:
        """The open ones carry nothing more, while the connection stays healthy."""
        self._muted |= self._open

    def go_away(self) -> None:
        """The open streams go on, and later ones are ignored."""
        self._gone_away = True
        self._tell(Frame(GOAWAY, payload=struct.pack("!II", self._newest, 0)))

    def ping(self) -> None:
        self._tell(Frame(PING, payload=b"fronting"))


class Front:
    """A context manager. `protocol` is what it offers by ALPN. Without `authority` the upstream has no TLS."""

    def __init__(self, pair: Pair, upstream_port: int, authority: Path | None = None, protocol: str = "") -> None:
        self.settings: dict[int, int] = {}  # Announced instead of the server's own.
        self.mishaps: list[Mishap] = []  # One for each of the next writes.
        self.splinter = False
        self.links: list[Link] = []
        self.breaches: list[str] = []
        self.pings_answered = 0
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._upstream_port = upstream_port
        self._trust = ssl.create_default_context(cafile=authority) if authority else None
        self.offer(protocol)
        self.present(pair)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._server = self._loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0, ssl=self.tls))
        self.port: int = self._server.sockets[0].getsockname()[1]
        self.url = f"https://127.0.0.1:{self.port}"

    def __enter__(self) -> Front:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._server.close()
        for task in asyncio.all_tasks(self._loop):
            task.cancel()
        self._loop.run_until_complete(asyncio.sleep(0.05))
        self._loop.close()

    def present(self, pair: Pair) -> None:
        """To new connections."""
        self.tls.load_cert_chain(pair.certificate, pair.key)

    def offer(self, protocol: str) -> None:
        """To new connections."""
        self._protocol = protocol
        for context in filter(None, [self.tls, self._trust] if protocol else []):
            context.set_alpn_protocols([protocol])

    def next_mishap(self) -> Mishap | None:
        return self.mishaps.pop(0) if self.mishaps else None

    def each(self, action: Callable[..., None]) -> None:
        """Calls a method of Link or Http2Link on every open connection."""

        async def act() -> None:
            for link in [link for link in self.links if not link.to_client.transport.is_closing()]:
                action(link)

        asyncio.run_coroutine_threadsafe(act(), self._loop).result()

    async def _serve(self, from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        with contextlib.suppress(OSError, asyncio.CancelledError), contextlib.closing(to_client):
            from_server, to_server = await asyncio.open_connection("127.0.0.1", self._upstream_port, ssl=self._trust)
            link = (Http2Link if self._protocol == "h2" else Link)(self, to_client, to_server)
            self.links.append(link)
            carriers = link.carry_requests(from_client), link.carry_replies(from_server)
            tasks = [asyncio.create_task(carrier) for carrier in carriers]
            try:
                with contextlib.suppress(EOFError):
                    await next(asyncio.as_completed(tasks))
            finally:
                to_server.transport.abort()
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)
