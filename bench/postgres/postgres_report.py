"""Markdown tables from trials. Each figure is the median over an operator's trials."""

from collections import Counter
from collections.abc import Callable
from statistics import median

from postgres_trial import FAULTS, Phase, Trial

from postgres.oracle.site import RECKON, UPSTREAM

# name, a phase's figure, how phases combine, and the most that reckon may have of upstream's.
FIGURES: list[tuple[str, Callable[[Phase], float], Callable[[list[float]], float], float]] = [
    ("CPU seconds", lambda phase: phase.cpu_seconds, sum, 1 / 5),
    ("Peak MiB", lambda phase: phase.peak_mib, max, 1 / 3),
    ("Requests", lambda phase: sum(phase.requests.values()), sum, 1 / 3),
]


def table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *rows])


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def spread(values: list[float]) -> str:
    extremes = f" ({number(min(values))} to {number(max(values))})" if len(values) > 1 else ""
    return number(median(values)) + extremes


def comparison(label: list[str], ours: list[float], theirs: list[float], target: float | None) -> list[str]:
    ratio = median(ours) / median(theirs)
    verdict = "" if target is None else f"{target:.2f}: {'met' if ratio <= target else 'missed'}"
    return [*label, spread(ours), spread(theirs), f"{ratio:.2f}", verdict]


def report(trials: list[Trial]) -> str:
    sides = [[trial for trial in trials if trial.operator == name] for name in (RECKON, UPSTREAM)]
    phases, rows = list(trials[0].phases), []
    for name, figure, combine, target in FIGURES:
        for phase in phases:
            ours, theirs = ([figure(trial.phases[phase]) for trial in side] for side in sides)
            rows.append(comparison([name, phase], ours, theirs, None))
        ours, theirs = ([combine([figure(p) for p in trial.phases.values()]) for trial in side] for side in sides)
        rows.append(comparison([name, "all"], ours, theirs, target))
    for phase in phases:
        ours, theirs = ([trial.phases[phase].seconds for trial in side] for side in sides)
        rows.append(comparison(["Seconds", phase], ours, theirs, None))
    for fault in FAULTS:
        ours, theirs = ([s * 1000 for trial in side for s in trial.failover_seconds[fault]] for side in sides)
        rows.append(comparison(["Milliseconds to decide", fault], ours, theirs, 1))

    commonest = []
    for side in sides:
        for phase in phases:
            counts = sum((Counter(trial.phases[phase].requests) for trial in side), Counter())
            listed = ", ".join(f"{request} {count // len(side)}" for request, count in counts.most_common(8))
            commonest.append([side[0].operator, phase, listed])
    figures = table(["Figure", "Phase", "reckon", "CloudNativePG", "Ratio", "Target"], rows)
    return f"{figures}\n\n{table(['Operator', 'Phase', 'Commonest requests, mean of a trial'], commonest)}"
