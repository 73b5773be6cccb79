"""What stands in for every image: Debian's PostgreSQL and PgBouncer, and programs that `./dev test` installs."""

import re
from pathlib import Path

from harness.cloudnative_pg import installed_program
from harness.control_plane import MissingProgram

USERS = "postgres:x:26:26::/var/lib/postgresql:/bin/sh\npgbouncer:x:998:996::/:/bin/sh\n"
GROUPS = "postgres:x:26:\npgbouncer:x:996:\n"
ENTRYPOINT = "/manager"

# PgBouncer learnt auth_dbname in 1.19. Without it, only the database `postgres` can be reached, and reloads are lost.
OLD_PGBOUNCER = """#!/bin/sh
if /usr/sbin/pgbouncer --version | grep -q '^PgBouncer 1\\.1[0-8]\\.'; then
  grep -v '^auth_dbname' "$1" >/controller/old-pgbouncer.ini
  set -- /controller/old-pgbouncer.ini
fi
exec /usr/sbin/pgbouncer "$@"
"""


def postgres_image(major: str, minor: int = 1) -> str:
    return f"registry.example/postgresql:{major}.{minor}"


class Image:
    """An image's name chooses its entrypoint, by default the instance manager, and its tag the PostgreSQL."""

    def __init__(self, folder: Path) -> None:
        self.manager = installed_program("RECKON_INSTANCE_MANAGER")
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/postgres"))
        if not (found and Path("/usr/sbin/pgbouncer").exists()):
            raise MissingProgram("PostgreSQL or PgBouncer is missing; use ./dev test --postgres")
        self.programs = found[-1].parent
        self.major = self.programs.parent.name
        self.entrypoints: dict[str, Path] = {}  # By image.
        self.other_majors: dict[str, Path] = {}  # The prefix of each.
        self.tools: list[Path] = []  # Prefixes that every image has.

        # The instance manager runs /usr/bin/pgbouncer, which Debian does not have.
        self._bin = folder / "bin"
        self._bin.mkdir(parents=True)
        (self._bin / "pgbouncer").write_text(OLD_PGBOUNCER)
        (self._bin / "pgbouncer").chmod(0o755)
        for program in {entry.name for entry in Path("/usr/bin").iterdir()} - {"pgbouncer"}:
            (self._bin / program).symlink_to(f"/usr/real-bin/{program}")

    def lay_out(self, root: Path) -> None:
        (root / "etc").mkdir(parents=True)
        for name, text in {"passwd": USERS, "group": GROUPS, "nsswitch.conf": "hosts: files\n"}.items():
            (root / "etc" / name).write_text(text)
        for name in ("bin", "sbin", "lib", "lib64"):
            (root / name).symlink_to(f"usr/{name}")

    def _prefixes(self, name: str) -> list[Path]:
        return [prefix for major, prefix in self.other_majors.items() if re.search(rf":{major}\b", name)] + self.tools

    def environment(self, name: str) -> dict[str, str]:
        path = [*(prefix / "bin" for prefix in self._prefixes(name)), self.programs, "/usr/bin"]
        return {"PATH": ":".join(map(str, path)), "AWS_EC2_METADATA_DISABLED": "true"}

    def mounts(self, name: str) -> dict[str, Path]:
        """Read-only."""
        shared = ["/usr/lib", "/usr/lib64", "/usr/sbin", "/usr/share", "/etc/alternatives", "/etc/ld.so.cache"]
        shared += ["/dev/null", "/dev/zero", "/dev/urandom", *map(str, self._prefixes(name))]
        found = {path: Path(path) for path in shared if Path(path).exists()}
        entrypoint = self.entrypoints.get(name, self.manager)
        return found | {"/usr/bin": self._bin, "/usr/real-bin": Path("/usr/bin"), ENTRYPOINT: entrypoint}
