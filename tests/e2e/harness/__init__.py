"""What the end-to-end tests and the demo share. The fixtures are in conftest.py; tests/README.md has examples."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

Json = dict[str, Any]
T = TypeVar("T")

ROOT = Path(__file__).resolve().parents[3]
BUILD = ROOT / os.environ.get("RECKON_BUILD_DIR", "build")
EXAMPLES = ROOT / "deploy/examples"
UPSTREAM = ROOT.parent / "shared"  # Optional: AREA/crds holds upstream CRDs, and AREA/cases more cases.

# Set by `./dev test --sanitize`. Every reckon process needs them.
SANITIZER_OPTIONS = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}

# Generous, since a loaded machine must not fail a test. Only a failing test waits this long.
PATIENCE = 60.0


def eventually(probe: Callable[[], T | None], what: str = "", timeout: float = PATIENCE, pause: float = 0.05) -> T:
    """Returns the first truthy result of `probe`. An AssertionError counts as "not yet" until the time is up."""
    deadline = time.monotonic() + timeout
    while True:
        problem = "it did not happen"
        try:
            if result := probe():
                return result
        except AssertionError as error:
            problem = str(error)
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout:.0f} s for {what or 'a condition'}: {problem}")
        time.sleep(pause)
