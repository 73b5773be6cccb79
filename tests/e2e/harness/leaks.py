"""Finds a secret in text, however it was encoded on the way. Use canaries of 16 characters or more."""

import base64
import gzip
import io
import json
import urllib.parse
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def _base64_cores(secret: bytes) -> set[bytes]:
    """For each alignment in a longer text, the characters that depend on the secret alone."""
    cores = set()
    for skipped in range(3):
        whole_groups = secret[skipped : skipped + (len(secret) - skipped) // 3 * 3]
        cores |= {base64.b64encode(whole_groups), base64.urlsafe_b64encode(whole_groups)}
    return cores


def spellings(secret: str) -> set[bytes]:
    """Plain and percent-encoded; each also in base64, once and twice over, and that percent-encoded."""
    assert len(secret) >= 8, "so short a canary would be found by chance"
    plain = {text.encode() for text in (secret, urllib.parse.quote(secret), urllib.parse.quote_plus(secret))}
    once = {core for text in plain for core in _base64_cores(text)}
    twice = {core for text in once for core in _base64_cores(text)}
    found = plain | once | twice
    return found | {urllib.parse.quote(text, safe="").encode() for text in found}


def holds(text: str | bytes, secret: str) -> bool:
    data = text.encode() if isinstance(text, str) else text
    return any(spelling in data for spelling in spellings(secret))


def files_holding(folder: Path, secret: str) -> list[Path]:
    return [file for file in sorted(folder.rglob("*")) if file.is_file() and holds(file.read_bytes(), secret)]


def pointers_holding(value: Any, secret: str, pointer: str = "") -> Iterator[str]:
    """Where the secret is in parsed JSON, keys included."""
    if isinstance(value, str) and holds(value, secret):
        yield pointer
    elif isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from pointers_holding(key, secret, f"{pointer}/{key}")
            yield from pointers_holding(child, secret, f"{pointer}/{key}")


def copies_of(secret: dict[str, Any]) -> dict[str, str]:
    """Annotations that hold the object, in the encodings that deployment tools use."""
    text, archive = json.dumps(secret).encode(), io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        writer.writestr("original", text)
    encoded = {"base64": text, "gzip": gzip.compress(text), "zip": archive.getvalue()}
    return {"json": text.decode()} | {name: base64.b64encode(data).decode() for name, data in encoded.items()}


def copies_shown(text: str, secret: str, copies: dict[str, str]) -> tuple[bool, bool, bool]:
    """Whether the text has the secret, a piece of the gzip copy, and a piece of the zip copy."""
    return holds(text, secret), copies["gzip"][16:48] in text, copies["zip"][56:72] in text
