"""An S3 store that Pods can reach: SeaweedFS, on the private network's loopback behind a proxy."""

import contextlib
import http.client
import json
import secrets
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import PATIENCE, Json, eventually
from harness.api import Api
from harness.cloudnative_pg import installed_program
from postgres.database import secret
from postgres.network import DIES_WITH_US, STORE_IP, Proxy

S3_PORT, FILER_PORT = 8333, 8888
BUCKET = "backups"
FLAGS = """-dir . -ip 127.0.0.1 -ip.bind 127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB 256 -volume.max 40
    -s3 -s3.config s3.json -s3.port.iceberg 0"""


class ObjectStore:
    """A context manager. `configuration` is what Barman needs. The paths are those in the bucket."""

    def __init__(self, api: Api, folder: Path) -> None:
        self._weed, self._folder, self._down = installed_program("RECKON_SEAWEEDFS"), folder, False
        keys = {"accessKey": "made-up", "secretKey": secrets.token_hex(16)}
        identity = {"name": "made-up", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
        folder.mkdir()
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        api.create(secret("store", keys | {"region": "us-east-1"}))
        fields = {"accessKeyId": "accessKey", "secretAccessKey": "secretKey", "region": "region"}
        self.configuration: Json = {
            "destinationPath": f"s3://{BUCKET}/",
            "endpointURL": f"http://{STORE_IP}:{S3_PORT}",
            "s3Credentials": {field: {"name": "store", "key": key} for field, key in fields.items()},
            "wal": {"compression": "gzip"},
            "data": {"immediateCheckpoint": True},
        }

    def __enter__(self) -> "ObjectStore":
        with contextlib.ExitStack() as stack, self._folder.with_suffix(".log").open("wb") as log:
            command = [*DIES_WITH_US, str(self._weed), "server", *FLAGS.split()]
            stack.callback(shutil.rmtree, self._folder)
            server = stack.enter_context(subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log))
            stack.callback(server.kill)
            stack.callback(Proxy((STORE_IP, S3_PORT), lambda: None if self._down else ("127.0.0.1", S3_PORT)).close)
            eventually(lambda: self._call("GET", "/", port=S3_PORT), "the object store", 3 * PATIENCE, pause=0.3)
            self._closing = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    @contextlib.contextmanager
    def down(self) -> Iterator[None]:
        self._down = True
        try:
            yield
        finally:
            self._down = False

    def _call(self, method: str, path: str, body: str | None = None, port: int = FILER_PORT) -> tuple[int, str]:
        try:
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)) as connection:
                connection.request(method, path, body, {"Accept": "application/json"})
                reply = connection.getresponse()
                return reply.status, reply.read().decode()
        except OSError as error:
            raise AssertionError(f"{method} {path}: {error}") from None

    def names_in(self, path: str) -> list[str]:
        status, text = self._call("GET", f"/buckets/{BUCKET}/{path}/?limit=10000")
        entries = json.loads(text)["Entries"] if status == 200 else None
        return sorted(entry["FullPath"].rpartition("/")[2] for entry in entries or [])

    def read(self, path: str) -> str | None:
        status, text = self._call("GET", f"/buckets/{BUCKET}/{path}")
        return text if status == 200 else None

    def write(self, path: str, text: str) -> None:
        status, reply = self._call("PUT", f"/buckets/{BUCKET}/{path}", text)
        assert status < 300, reply
