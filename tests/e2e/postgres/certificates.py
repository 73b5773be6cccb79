"""Certificates with a common name and a usage, as cert-manager issues them."""

import secrets
import subprocess
from pathlib import Path

from harness.pki import Pair


def issue(folder: Path, name: str, usage: str, ca: Pair | None = None) -> Pair:
    """`usage` is serverAuth or clientAuth. Without a CA it signs itself."""
    stem = secrets.token_hex(4)
    pair = Pair(folder / f"{stem}.crt", folder / f"{stem}.key")
    extensions = ["basicConstraints=critical,CA:FALSE", f"extendedKeyUsage={usage}"]
    extensions += [f"subjectAltName=DNS:{name}"] if usage == "serverAuth" else []
    command = ["openssl", "req", "-x509", "-new", "-key", str(pair.key), "-out", str(pair.certificate), "-days", "90"]
    command += ["-subj", f"/CN={name}", *(word for each in extensions for word in ("-addext", each))]
    command += ["-CA", str(ca.certificate), "-CAkey", str(ca.key)] if ca else []
    subprocess.run(["openssl", "genrsa", "-traditional", "-out", pair.key, "2048"], check=True, capture_output=True)
    subprocess.run(command, check=True, capture_output=True)
    return pair
