"""Checks that each folder uses only those below it, that reducers and core are pure, and that replay stays offline.

Controllers use only the public headers, and only main knows them. Queries read only through History.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# Each may include only itself and those before it.
IN_CORE = ["base", "value", "api", "webhooks", "log", "state", "redact", "decide", "engine", "testkit"]
IN_ADAPTERS = ["system", "auth", "http", "kube", "external", "election", "config", "rbac", "webhooks"]
IN_ADAPTERS += ["monitoring", "recorder", "runtime", "live", "cli"]
LAYERS = ["include", *(f"core/{name}" for name in IN_CORE), "core", "schemas", "store", "replay"]
LAYERS += [*(f"adapters/{name}" for name in IN_ADAPTERS), "adapters"]
SOURCE_FOLDERS = ("include", "core", "store", "replay", "adapters", "controllers", "cmd")
FOLDERS = {*SOURCE_FOLDERS, "schemas", "bench", "tests"}
QUERIES = {"query", "cause", "explain", "diagnose", "report", "serve", "credentials"}  # In replay/.
ENGINE_STATE = re.compile(
    r"store/.*|core/state/(state|askers)\.h|core/engine/.*|replay/history/(fold|version_cache)\.h"
)
COMMON_GROUPS = {"cert-manager.io"}  # Its annotations are on any cluster's Secrets, so masking knows them.
KIND_GROUP = re.compile(r'Kind \w+\{[^"}]*"([\w.-]+\.[\w-]+)/')
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


def symbols(c_functions: str, cpp_pattern: str) -> re.Pattern[str]:
    """The C names also match as the C library renames them: __open64_2, __printf_chk."""
    return re.compile(rf"^(__)?({'|'.join(c_functions.split())})(64)?(_2|_chk|_r|_unlocked)?$|{cpp_pattern}")


SOCKETS = symbols(
    r"socket socketpair connect bind listen accept4? send(to|m?msg)? recv(from|m?msg)? getaddrinfo gethostbyname",
    r"^(curl_|MHD_|SSL_)",
)
INPUT_AND_OUTPUT = symbols(
    r"f?open(at)? creat p?readv? p?writev? f?close f(read|write|flush|gets|getc|scanf) f?put(s|c|char) v?[fd]?printf "
    r"[fl]?stat(at)? access opendir mkdir unlink remove rename ioctl p?poll select epoll_\w+ syscall std(in|out|err) "
    r"fork exec[lv]p?e? system popen posix_spawnp? (secure_)?getenv setlocale getpid gethostname",
    r"^std::(w?c(in|out|err|log)$|basic_([io]?fstream|filebuf)|filesystem::)|^fmt::\w+::vprint|^rocksdb::",
)
CLOCK = symbols(
    r"time clock clock_gettime gettimeofday timespec_get localtime mktime tzset u?sleep (clock_)?nanosleep",
    r"^std::chrono::.*::now\(|^absl::.*::(Now|GetCurrentTimeNanos|local_time_zone|load_time_zone)\(",
)
RANDOMNESS = symbols(
    r"s?rand s?random [dlms]rand48 getrandom getentropy arc4random\w*",
    r"^std::random_device|^(RAND_|randombytes_)|^absl::.*::(random_internal|container_internal|hash_internal)::",
)
OUTSIDE = re.compile(r"^reckon::(wall_time|steady_time|cpu_time|log_line|read_file|builtin_answer|HttpClient|Timer)\b")
PURE = {"sockets": SOCKETS, "I/O": INPUT_AND_OUTPUT, "a clock": CLOCK, "randomness": RANDOMNESS}
FORBIDDEN = {"core": PURE, "store": {"sockets": SOCKETS}, "replay": {"sockets": SOCKETS}}


def sources(root: Path, *folders: str) -> list[Path]:
    files = (path for folder in folders for path in (root / folder).rglob("*") if path.suffix in (".h", ".cc"))
    return sorted(path.relative_to(root) for path in files)


def layer_of(parts: tuple[str, ...]) -> str:
    if parts[0] == "reckon":
        return "include"
    return "/".join(parts[:2]) if parts[0] in ("core", "adapters", "controllers") and len(parts) > 2 else parts[0]


def objection(ours: str, theirs: str) -> str | None:
    if theirs in (ours, "include"):
        return None
    if ours.startswith("controllers") and theirs.startswith("controllers"):
        return "no controller may include another"
    if ours.startswith("controllers"):
        return "a controller may use only the public headers"
    if ours == "cmd":
        return None  # It alone puts the program together.
    if theirs.startswith("controllers"):
        return "only main may know a controller"
    if ours in LAYERS and theirs in LAYERS[: LAYERS.index(ours)]:
        return None
    if theirs.split("/")[0] != ours.split("/")[0]:
        ours, theirs = ours.split("/")[0], theirs.split("/")[0]
    return f"{ours} must not depend on {theirs}"


def include_faults(root: Path) -> Iterator[str]:
    for file in sources(root, *SOURCE_FOLDERS):
        ours = layer_of(file.parts)
        if ours not in LAYERS and file.parts[0] not in ("controllers", "cmd"):
            yield f"{file}: give {ours} a place among the layers"
        for name in INCLUDE.findall((root / file).read_text(errors="replace")):
            parts = Path(name).parts
            if ".." in parts:
                yield f"{file} includes {name}: name it from the project's root"
            elif file.parts[0] == "replay" and file.parts[1] in QUERIES and ENGINE_STATE.fullmatch(name):
                yield f"{file} includes {name}: a query reads through History"
            elif parts[0] in FOLDERS and (why := objection(ours, layer_of(parts))):
                yield f"{file} includes {name}: {why}"


def name_faults(root: Path) -> Iterator[str]:
    """The controllers' names, and the API groups of their custom resources."""
    files = sources(root, "controllers")
    words = {file.parts[1].replace("_", dash) for file in files if len(file.parts) > 2 for dash in "_-"}
    groups = {group for file in files for group in KIND_GROUP.findall((root / file).read_text())}
    words |= {group for group in groups - COMMON_GROUPS if not group.endswith(".k8s.io")}
    for file in sources(root, "core", "store", "adapters"):
        text = (root / file).read_text(errors="replace").lower()
        for word in sorted(word for word in words if re.search(rf"\b{re.escape(word)}\b", text)):
            yield f"{file} mentions {word}: only main may know a controller"


def types_in(text: str) -> Iterator[str]:
    """Those that a file defines outside an unnamed namespace."""
    namespaces: list[str] = []
    for line in text.splitlines():
        if opened := re.fullmatch(r"namespace ?([\w:]*) \{", line):
            namespaces.append(opened[1])
        elif line.startswith("}  // namespace"):
            del namespaces[-1:]
        elif (defined := re.match(r"(?:class|struct) (\w+)(?: final)? [:{]", line)) and all(namespaces):
            yield "::".join([*namespaces, defined[1]])


def twin_faults(root: Path) -> Iterator[str]:
    """The linker would take the inline functions of one type for the other's, and say nothing."""
    first: dict[str, Path] = {}
    for file in sources(root, *SOURCE_FOLDERS, "bench", "tests"):
        for name in types_in((root / file).read_text(errors="replace")):
            if first.setdefault(name, file) != file:
                yield f"{file} defines {name}, as {first[name]} does: a type needs a name of its own"


def uses_of(file: Path, who: str, forbidden: dict[str, re.Pattern[str]]) -> Iterator[str]:
    command = ["nm", "--undefined-only", "--demangle", "--print-file-name", file.name]
    for line in subprocess.check_output(command, cwd=file.parent, text=True).splitlines():
        place, _, symbol = line.partition(" U ")
        for what, pattern in forbidden.items():
            if pattern.search(symbol):
                yield f"{place.strip()} uses {symbol}: {who} must do without {what}"


def symbol_faults(root: Path, build: Path) -> Iterator[str]:
    for folder, forbidden in FORBIDDEN.items():
        yield from uses_of(build / folder / f"libreckon_{folder}.a", folder, forbidden)
    objects = build / "controllers/CMakeFiles/reckon_controllers.dir"
    for file in sources(root, "controllers"):
        if file.suffix == ".cc" and "external" not in file.parts:
            compiled = objects / f"{file.relative_to('controllers')}.o"
            yield from uses_of(compiled, "a controller, outside its folder external/,", PURE | {"the outside": OUTSIDE})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path)
    parser.add_argument("build", type=Path)
    arguments = parser.parse_args()
    faults = [
        *include_faults(arguments.root),
        *name_faults(arguments.root),
        *twin_faults(arguments.root),
        *symbol_faults(arguments.root, arguments.build),
    ]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
