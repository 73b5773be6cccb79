"""Measures reckon beside CloudNativePG's operator, on a real API server with stand-in instance managers."""

import argparse
import dataclasses
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from postgres_report import report
from postgres_trial import FAULTS, Settings, run_trial

from postgres.oracle.site import RECKON, UPSTREAM


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench postgres", description=__doc__)
    parser.add_argument("--manager", type=Path, required=True, help="upstream's operator; ./dev installs and sets it")
    parser.add_argument("--clusters", type=int, default=200, help="each has three instances (default 200)")
    parser.add_argument("--steady-seconds", type=int, default=60, help="(default 60)")
    parser.add_argument("--failovers", type=int, default=40, help="each in another Cluster (default 40)")
    parser.add_argument("--rounds", type=int, default=2, help="trials of each operator, in turns (default 2)")
    parser.add_argument("--out", type=Path, help="write every trial's figures to this JSON file")
    options = parser.parse_args()
    if not len(FAULTS) <= options.failovers <= options.clusters or options.rounds < 1:
        parser.error(f"--failovers must be from {len(FAULTS)} to --clusters, and --rounds at least 1")

    settings = Settings(options.manager, options.clusters, options.steady_seconds, options.failovers)
    trials = []
    for turn in range(options.rounds):
        for name in (UPSTREAM, RECKON) if turn % 2 == 0 else (RECKON, UPSTREAM):
            print(f"Round {turn + 1}: {name}, at a load of {os.getloadavg()[0]:.1f}", file=sys.stderr)
            folder = Path(tempfile.mkdtemp(prefix="reckon-bench-"))
            trials.append(run_trial(name, settings, folder))
            shutil.rmtree(folder)  # A failed trial leaves its logs.
            if options.out:
                options.out.write_text(json.dumps([dataclasses.asdict(trial) for trial in trials], indent=1))
    print(report(trials))


if __name__ == "__main__":
    main()
