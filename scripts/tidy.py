"""Runs clang-tidy on every C++ source, except those that have passed with the same content, headers and flags.

Most of a file's cost is the standard headers, so files are checked in batches, each as one translation unit.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TIDY = "clang-tidy-19"
INCLUDE = re.compile(rb'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
PRIVATE_PART = re.compile(r"^namespace \{$(.*?)^\}  // namespace$", re.MULTILINE | re.DOTALL)
DECLARED = re.compile(r"^(?!TEST)(?:(?:class|struct|enum class|enum) (\w+)|\w[^=({\n]*? (\w+) ?[=({\[])", re.MULTILINE)
FINDING = re.compile(r"^(/[^:\n]+):\d+:\d+: error:", re.MULTILINE)
LARGEST_BATCH = 16


@functools.cache
def direct_includes(file: Path) -> list[Path]:
    """The project's own. A schema stands for the header that is generated from it."""
    names = [name.decode().replace(".capnp.h", ".capnp") for name in INCLUDE.findall(file.read_bytes())]
    return [
        path for name in names for path in (ROOT / name, ROOT / "include" / name, file.parent / name) if path.is_file()
    ]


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


def flags_of(command: str) -> tuple[str, ...]:
    """Those that change what the source means, less GCC's precompiled header."""
    words = shlex.split(command)
    pairs = zip(words, words[1:], strict=False)
    wanted = ("-D", "-I", "-W", "-std", "-isystem")
    return tuple(word for before, word in pairs if word.startswith(wanted) or before == "-isystem")


@dataclass
class Batch:
    flags: tuple[str, ...]
    sources: list[Path] = field(default_factory=list)
    private_names: set[str] = field(default_factory=set)


def batches_of(flags: dict[Path, tuple[str, ...]]) -> list[Batch]:
    """Files with the same flags and, as far as a pattern can tell, no private name in common."""
    batches: list[Batch] = []
    for source in flags:
        names = {a or b for part in PRIVATE_PART.findall(source.read_text()) for a, b in DECLARED.findall(part)}
        roomy = (batch for batch in batches if batch.flags == flags[source] and len(batch.sources) < LARGEST_BATCH)
        chosen = next((batch for batch in roomy if not names & batch.private_names), None)
        if chosen is None:
            batches.append(chosen := Batch(flags[source]))
        chosen.sources.append(source)
        chosen.private_names |= names
    return batches


def check(sources: list[Path], flags: tuple[str, ...], stamps: dict[Path, Path]) -> bool:
    """Files that do not compile together are checked in halves."""
    with tempfile.NamedTemporaryFile("w", suffix=".cc") as unit:
        unit.writelines(f'#include "{source}"  // NOLINT(bugprone-suspicious-include)\n' for source in sources)
        unit.flush()
        options = ["--quiet", f"--config-file={ROOT}/.clang-tidy"]
        done = subprocess.run([TIDY, *options, unit.name, "--", *flags], capture_output=True, text=True)
    if len(sources) > 1 and "[clang-diagnostic-error]" in done.stdout:
        half = len(sources) // 2
        return all([check(sources[:half], flags, stamps), check(sources[half:], flags, stamps)])
    if done.returncode != 0:
        print(done.stdout + done.stderr, flush=True)
    blamed = set(map(Path, FINDING.findall(done.stdout)))
    if done.returncode == 0 or (blamed and blamed <= set(sources)):
        for source in set(sources) - blamed:
            stamps[source].touch()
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
    flags: dict[Path, tuple[str, ...]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        if any(map(source.is_relative_to, wanted)) and not source.is_relative_to(build):
            flags[source] = flags_of(entry["command"])
            stamps[source] = arguments.cache / fingerprint(source, " ".join(flags[source]), version)
    if not stamps:
        sys.exit(f"{build} compiles none of these sources")

    due = {source: flags[source] for source, stamp in stamps.items() if not stamp.exists()}
    print(f"clang-tidy: checking {len(due)} of {len(stamps)} files; the others have passed as they are", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda batch: check(batch.sources, batch.flags, stamps), batches_of(due)))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
