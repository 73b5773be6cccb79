"""Certificates from the openssl command, and files that change as a mounted Secret's do."""

import base64
import hashlib
import secrets
import shutil
import ssl
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Pair:
    certificate: Path
    key: Path

    @property
    def der(self) -> bytes:
        return ssl.PEM_cert_to_DER_cert(self.certificate.read_text())

    @property
    def thumbprint(self) -> str:
        return hashlib.sha1(self.der).digest().hex(":").upper()

    def files(self, prefix: str) -> dict[str, str]:
        return {f"{prefix}.crt": self.certificate.read_text(), f"{prefix}.key": self.key.read_text()}


def encoded(texts: dict[str, str]) -> dict[str, str]:
    """As a Secret's `data`."""
    return {key: base64.b64encode(text.encode()).decode() for key, text in texts.items()}


def make_pair(folder: Path, name: str = "", days: int = 30, ca: Pair | None = None) -> Pair:
    """`name` is as "DNS:host" or "IP:address"; without one it is a CA. Negative `days` give an expired certificate."""
    stem = secrets.token_hex(4)
    pair = Pair(folder / f"{stem}.crt", folder / f"{stem}.key")
    extensions = f"subjectAltName={name}" if name else "basicConstraints=critical,CA:TRUE\nkeyUsage=keyCertSign"
    (folder / f"{stem}.ext").write_text(extensions)
    signer = f"-CA {ca.certificate.name} -CAkey {ca.key.name}" if ca else f"-key {stem}.key"
    for command in (
        f"ecparam -name prime256v1 -genkey -noout -out {stem}.key",
        f"req -new -key {stem}.key -subj /CN={stem} -out {stem}.csr",
        f"x509 -req -in {stem}.csr -days {days} {signer} -extfile {stem}.ext -out {stem}.crt",
    ):
        subprocess.run(["openssl", *command.split()], cwd=folder, check=True, capture_output=True)
    return pair


def mount(folder: Path, files: dict[str, str]) -> None:
    """Writes a new version as the kubelet does: swaps the `..data` link, and deletes the old files."""
    link, version = folder / "..data", folder / f"..{secrets.token_hex(4)}"
    old = link.resolve() if link.exists() else None
    version.mkdir(parents=True)
    for name, text in files.items():
        (version / name).write_text(text)
        if not (folder / name).is_symlink():
            (folder / name).symlink_to(f"..data/{name}")
    (folder / "..data_tmp").symlink_to(version.name)
    (folder / "..data_tmp").rename(link)
    if old:
        shutil.rmtree(old)
