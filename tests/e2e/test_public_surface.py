"""The commands, flags and JSON keys that scripts rely on. Add to tests/fixtures/surface.json; never take away."""

import json
import re
import shutil

import pytest

from harness import EXAMPLES, ROOT

FIXTURES = ROOT / "tests/fixtures"
SURFACE = json.loads((FIXTURES / "surface.json").read_text())


def flags_of(reckon, command):
    table = reckon(command, "--help").stdout.partition("\nFlags:\n")[2]
    return {
        flag for groups in re.findall(r"^  (?:(-\w),)? +(--[\w-]+)", table, re.MULTILINE) for flag in groups if flag
    } | {*re.findall(r"\(also (--[\w-]+)\)", table)}


def keys_in(value, prefix=""):
    """As paths with the type at the end, such as plans.writes.verb:str."""
    if isinstance(value, list):
        return {key for item in value for key in keys_in(item, prefix)}
    if not isinstance(value, dict):
        return set()
    kinds = {name: "number" if type(item) in (int, float) else type(item).__name__ for name, item in value.items()}
    own = {f"{prefix}{name}:{kind}" for name, kind in kinds.items()}
    return own | {key for name, item in value.items() for key in keys_in(item, f"{prefix}{name}.")}


def keys_printed(reckon, line):
    shutil.copy(FIXTURES / "format-1/masked.reckon", reckon.folder / "stored.reckon")
    shutil.copy(FIXTURES / "fight.json", reckon.folder)
    shutil.copy(EXAMPLES / "incidents/hand-edit.reckon", reckon.folder)
    shutil.copy(EXAMPLES / "aks-pool.yaml", reckon.folder)
    done = reckon(*line.split(), "-o", "json", exit_code=None)
    assert done.returncode in (0, 1), done.stderr
    if line.startswith("log "):
        return keys_in([{record["type"]: record} for record in map(json.loads, done.stdout.splitlines())])
    return keys_in(json.loads(done.stdout))


@pytest.mark.parametrize("command", SURFACE["flags"])
def test_no_command_or_flag_is_gone(command, reckon):
    assert set(SURFACE["flags"][command].split()) - flags_of(reckon, command) == set()


@pytest.mark.parametrize("line", SURFACE["keys"])
def test_no_json_key_is_gone_or_has_another_type(line, reckon):
    assert set(SURFACE["keys"][line]) - keys_printed(reckon, line) == set()
