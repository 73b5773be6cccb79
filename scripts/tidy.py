"""Runs clang-tidy on every C++ source, except those that have passed with the same content, headers and flags."""

import argparse
import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TIDY = "clang-tidy-19"
INCLUDE = re.compile(rb'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


@functools.cache
def direct_includes(file: Path) -> list[Path]:
    """The project's own. A schema stands for the header that is generated from it."""
    names = [name.decode().replace(".capnp.h", ".capnp") for name in INCLUDE.findall(file.read_bytes())]
    return [path for name in names for path in (ROOT / name, file.parent / name) if path.is_file()]


def fingerprint(source: Path, command: str, version: str) -> str:
    inputs, unvisited = {source}, [source]
    while unvisited:
        found = set(direct_includes(unvisited.pop())) - inputs
        inputs |= found
        unvisited += found
    inputs |= {config for folder in source.parents if (config := folder / ".clang-tidy").is_file()}
    digest = hashlib.sha256((version + command.replace(str(ROOT), "")).encode())
    for file in sorted(inputs):
        digest.update(hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()


def check(source: Path, build: Path, stamp: Path) -> bool:
    command = [TIDY, "-p", str(build), "--quiet", "--extra-arg=-Wno-ignored-gch", str(source)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode == 0:
        stamp.touch()
    else:
        print(done.stdout + done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("only", type=Path, nargs="*", help="files or folders (default all)")
    arguments = parser.parse_args()
    build, wanted = arguments.build.resolve(), [path.resolve() for path in arguments.only] or [ROOT]
    arguments.cache.mkdir(parents=True, exist_ok=True)

    version = subprocess.check_output([TIDY, "--version"], text=True).splitlines()[0]
    stamps: dict[Path, Path] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        if any(map(source.is_relative_to, wanted)) and not source.is_relative_to(build):
            stamps[source] = arguments.cache / fingerprint(source, entry["command"], version)
    if not stamps:
        sys.exit(f"{build} compiles none of these sources")

    due = [source for source, stamp in stamps.items() if not stamp.exists()]
    print(f"clang-tidy: checking {len(due)} of {len(stamps)} files; the others have passed as they are", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda source: check(source, build, stamps[source]), due))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
