"""What it costs to lose nothing, on the cheapest trials there are."""

import shlex
import shutil
import statistics
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from harness import FAULTGAP, Row, Work, cost
from suites.report import cheap_trials


def folder_of(run: Work) -> Path:
    return Path(run.command[run.command.index("--out") + 1])


def checksums(rounds: int) -> tuple[float, str]:
    """A run sums its tables twice: as it writes them, and as it reads them back for the report.

    To time one pass alone, `show` is given tables whose very last digit is wrong. It sums them all, and stops.
    """
    run = cheap_trials(1_000_000)
    run.run()
    damaged = folder_of(run).with_name("damaged")
    shutil.copytree(folder_of(run), damaged, dirs_exist_ok=True)
    with (damaged / "trials.csv").open("r+b") as table:
        table.seek(-2, 2)
        table.write(b"x")
    show = shlex.join([FAULTGAP, "show", str(damaged)])
    one_pass = Work("one pass", ["sh", "-c", f"{show} 2>&1 | grep -q 'trials.csv. is damaged'"])
    times = [(one_pass.run().cpu_seconds, run.run().cpu_seconds) for _ in range(rounds)]
    summing, running = map(statistics.median, zip(*times, strict=True))
    share = statistics.median(2 * part / whole for part, whole in times)
    return 100 * share, f"one pass {1000 * summing:.0f} ms, the run {running:.3g} s"


def rows() -> Iterator[Row]:
    yield Row("Checksums, as a share of a run of 1,000,000 rows", checksums, at_most=3, unit="%")
    shorter, longer = cheap_trials(180_000), cheap_trials(200_000)
    shorter.run()
    start, grown = folder_of(shorter), folder_of(shorter).with_name("grown")
    steps = [["rm", "-rf", grown], ["cp", "-r", start, grown], [FAULTGAP, "run", grown, "--trials=1e5", "--jobs=1"]]
    script = " && ".join(shlex.join(map(str, step)) for step in steps)
    add = Work("adding", ["sh", "-c", f"{script} 2> /dev/null"], longer.units)
    yield cost("Adding the last tenth of 200,000 rows, against running them all", add, replace(longer, name="all"))
