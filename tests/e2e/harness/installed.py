"""Building against an installed reckon, outside the tree."""

import shutil
import subprocess
from pathlib import Path
from typing import Any


def shell(*command: str | Path, **options: Any) -> str:
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return str(done.stdout)


def build(prefix: Path, source: Path, folder: Path) -> Path:
    shell("cmake", "-S", source, "-B", folder, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    shell("cmake", "--build", folder)
    return folder


def build_example(prefix: Path, name: str, folder: Path) -> Path:
    """Returns a copy of the example, with its programs in build/."""
    copy = Path(shutil.copytree(prefix / "share/reckon/examples" / name, folder / name))
    build(prefix, copy, copy / "build")
    return copy
