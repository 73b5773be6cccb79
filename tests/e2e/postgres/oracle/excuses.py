"""The ways in which upstream's value and reckon's may differ under a row of the table of intended differences."""

import contextlib
import re
import shlex
from collections.abc import Callable
from datetime import datetime
from fnmatch import fnmatchcase
from fractions import Fraction
from typing import Any, NamedTuple

from postgres.oracle.objects import ABSENT, Difference

QUANTITY_UNITS: dict[str, Fraction | int] = {"": 1, "m": Fraction(1, 1000), "Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30}
DURATION_UNITS = {"s": 1, "m": 60, "h": 3600}


class Row(NamedTuple):
    """`kinds`, `paths` and `names` are globs, separated by spaces."""

    kinds: str
    paths: str
    how: Callable[[Any, Any], bool]
    reason: str
    names: str = "*"

    def covers(self, difference: Difference) -> bool:
        pairs = ((difference.kind, self.kinds), (difference.path, self.paths), (difference.name, self.names))
        matches = all(any(fnmatchcase(value, glob) for glob in globs.split()) for value, globs in pairs)
        return matches and self.how(difference.first, difference.second)


def anyhow(theirs: Any, ours: Any) -> bool:
    return True


def omitted(theirs: Any, ours: Any) -> bool:
    return bool(ours == ABSENT)


def added(theirs: Any, ours: Any) -> bool:
    return bool(theirs == ABSENT)


def _is_zero(value: Any) -> bool:
    return all(map(_is_zero, value.values())) if isinstance(value, dict) else value == ABSENT or not value


def both_zero(theirs: Any, ours: Any) -> bool:
    return _is_zero(theirs) and _is_zero(ours)


def _meanings(text: Any) -> set[object]:
    """As a quantity, a duration or a time."""
    text, found = str(text), set[object]()
    if (quantity := re.fullmatch(r"([\d.]+)(\w*)", text)) and quantity[2] in QUANTITY_UNITS:
        found.add(Fraction(quantity[1]) * QUANTITY_UNITS[quantity[2]])
    if re.fullmatch(r"(\d+[hms])+", text):
        found.add(("seconds", sum(int(n) * DURATION_UNITS[unit] for n, unit in re.findall(r"(\d+)(.)", text))))
    with contextlib.suppress(ValueError):
        found.add(datetime.fromisoformat(text))
    return found


def respelt(theirs: Any, ours: Any) -> bool:
    return bool(_meanings(theirs) & _meanings(ours))


def reordered(theirs: Any, ours: Any) -> bool:
    return isinstance(theirs, list) and isinstance(ours, list) and set(theirs) == set(ours)


def _flags(command: list[str]) -> list[list[str]]:
    """Each flag with its values, as the instance manager splits them once the kubelet has expanded them."""
    flags: list[list[str]] = [[]]
    for argument in command:
        if argument.startswith("--") and " " not in argument:
            flags.append([argument])
        else:
            flags[-1] += shlex.split(argument)
    return sorted(flags)


def requoted(theirs: Any, ours: Any) -> bool:
    return _flags(theirs) == _flags([argument.replace("$$", "$") for argument in ours])
