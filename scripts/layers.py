"""Checks that each folder uses only those below it, that core is pure, and that replay stays offline."""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

MAY_INCLUDE = {
    "core": {"core"},
    "store": {"core", "schemas", "store"},
    "replay": {"core", "schemas", "store", "replay"},
    "adapters": {"core", "schemas", "store", "replay", "adapters"},
}
FOLDERS = {*MAY_INCLUDE, "schemas", "bench", "tests"}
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
FORBIDDEN = {
    "core": {"sockets": SOCKETS, "I/O": INPUT_AND_OUTPUT, "a clock": CLOCK, "randomness": RANDOMNESS},
    "store": {"sockets": SOCKETS},
    "replay": {"sockets": SOCKETS},
}


def controller_of(path: tuple[str, ...]) -> str | None:
    return path[2] if path[:2] == ("core", "controllers") and len(path) > 3 else None


def include_faults(root: Path) -> Iterator[str]:
    for folder, allowed in MAY_INCLUDE.items():
        for file in sorted(path.relative_to(root) for path in (root / folder).rglob("*") if path.is_file()):
            for name in INCLUDE.findall((root / file).read_text(errors="replace")):
                parts = Path(name).parts
                ours, theirs = controller_of(file.parts), controller_of(parts)
                if ".." in parts:
                    yield f"{file} includes {name}: name it from the project's root"
                elif parts[0] in FOLDERS - allowed:
                    yield f"{file} includes {name}: {folder} must not depend on {parts[0]}"
                elif ours and theirs and ours != theirs:
                    yield f"{file} includes {name}: no controller may include another"


def symbol_faults(build: Path) -> Iterator[str]:
    for folder, forbidden in FORBIDDEN.items():
        command = ["nm", "--undefined-only", "--demangle", "--print-file-name", f"libreckon_{folder}.a"]
        for line in subprocess.check_output(command, cwd=build / folder, text=True).splitlines():
            place, _, symbol = line.partition(" U ")
            for what, pattern in forbidden.items():
                if pattern.search(symbol):
                    yield f"{place.strip()} uses {symbol}: {folder} must do without {what}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path)
    parser.add_argument("build", type=Path)
    arguments = parser.parse_args()
    faults = [*include_faults(arguments.root), *symbol_faults(arguments.build)]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
