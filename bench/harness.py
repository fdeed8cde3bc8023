"""Timing whole commands, in interleaved runs, as ratios."""

import csv
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SCRATCH = ROOT / "target" / "bench"
FAULTGAP = os.environ.get("FAULTGAP", str(ROOT / "target" / "release" / "faultgap"))
_serial = count()


@dataclass(frozen=True)
class Usage:
    cpu_seconds: float
    wall_seconds: float
    peak_mib: float
    stdout: str


@dataclass(frozen=True)
class Work:
    """A command, and how many units of work a run of it did."""

    name: str
    command: Sequence[str]
    units: Callable[[Usage], float] = lambda _: 1.0

    def run(self) -> Usage:
        # GNU time forks from a small process. A child of Python would start with Python's own peak memory.
        SCRATCH.mkdir(parents=True, exist_ok=True)
        peak, started = SCRATCH / "peak", time.perf_counter()
        timed = ["/usr/bin/time", "--format=%M", f"--output={peak}", *self.command]
        with subprocess.Popen(timed, stdout=subprocess.PIPE, text=True, cwd=ROOT) as process:
            stdout = process.stdout.read() if process.stdout else ""
            _, status, used = os.wait4(process.pid, 0)
        if status != 0:
            raise SystemExit(f"{' '.join(self.command)} failed:\n{stdout}")
        wall = time.perf_counter() - started
        return Usage(used.ru_utime + used.ru_stime, wall, int(peak.read_text()) / 1024, stdout)


@dataclass(frozen=True)
class Row:
    """One line of the table. `measure` gives the figure, and a remark on what lies behind it."""

    name: str
    measure: Callable[[int], tuple[float, str]]
    at_least: float | None = None
    at_most: float | None = None
    unit: str = "x"


@cache
def python_with(*packages: str) -> str:
    """A Python that has these packages, kept apart from the user's own."""
    folder = SCRATCH / "python"
    if not folder.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin" / "pip", "install", "--quiet", "--disable-pip-version-check", *packages], check=True)
    return str(folder / "bin" / "python")


def total(folder: Path, column: str) -> float:
    with open(folder / "trials.csv", newline="") as rows:
        return sum(float(row[column] or 0) for row in csv.DictReader(rows))


def command(verb: str, scenario: dict[str, object], *options: str) -> list[str]:
    """A command on a scenario, which is written to a file of its own."""
    file = SCRATCH / f"scenario-{next(_serial)}.yaml"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(scenario))
    return [FAULTGAP, verb, str(file), *options]


def campaign(name: str, scenario: dict[str, object], units: str | None = "events", jobs: int = 1) -> Work:
    """`faultgap run`. Its units are the sum of a column of trials.csv, or else the run itself."""
    folder = SCRATCH / f"campaign-{next(_serial)}"
    # A result that an earlier benchmark left here might spare this one some of its trials.
    shutil.rmtree(folder, ignore_errors=True)
    run = command("run", {"trials": 1, **scenario}, "--jobs", str(jobs), "--out", str(folder), "--force")
    return Work(name, run, lambda _: total(folder, units) if units else 1.0)


def rates(works: Sequence[Work], rounds: int, wall: bool = False) -> list[list[float]]:
    """For each round, each work's units per second."""

    def rate(work: Work) -> float:
        usage = work.run()
        return work.units(usage) / (usage.wall_seconds if wall else usage.cpu_seconds)

    return [[rate(work) for work in works] for _ in range(rounds)]


def _compare(works: Sequence[Work], rounds: int, wall: bool) -> tuple[float, str]:
    measured = rates(works, rounds, wall)
    ratio = statistics.median(ours / max(others) for ours, *others in measured)
    medians = (statistics.median(column) for column in zip(*measured))
    return ratio, ", ".join(f"{work.name} {_per_unit(rate)}" for work, rate in zip(works, medians))


def _per_unit(rate: float) -> str:
    scale, unit = next(step for step in [(1e-9, "ns"), (1e-6, "µs"), (1e-3, "ms"), (1, "s")] if 1 / rate < step[0] * 999.5 or step[0] == 1)
    return f"{1 / rate / scale:.3g} {unit}"


def speed(name: str, work: Work, *others: Work, at_least: float | None = None, wall: bool = False) -> Row:
    """How many times faster `work` is than the fastest of `others`."""
    return Row(name, lambda rounds: _compare([work, *others], rounds, wall), at_least=at_least)


def cost(name: str, work: Work, baseline: Work, at_most: float | None = None) -> Row:
    """How many times more a unit of `work` costs than a unit of `baseline`."""

    def measure(rounds: int) -> tuple[float, str]:
        ratio, remark = _compare([work, baseline], rounds, False)
        return 1 / ratio, remark

    return Row(name, measure, at_most=at_most)


def memory(name: str, work: Work, at_most: float | None = None) -> Row:
    return Row(name, lambda _: (work.run().peak_mib, "peak resident memory"), at_most=at_most, unit=" MiB")
