"""What the Python package adds to the program."""

import statistics
from collections.abc import Iterator
from dataclasses import replace

from harness import FAULTGAP, ROOT, Row, Work, cost, python_with
from suites.folders import folder_of
from suites.report import cheap_trials


def python(name: str, code: str) -> Work:
    """Runs `code` with the checkout's package, on the program that is being measured."""
    # An installed package has its bytecode, so this one may keep its own.
    variables = ["--unset=PYTHONDONTWRITEBYTECODE", f"FAULTGAP={FAULTGAP}", f"PYTHONPATH={ROOT / 'python'}"]
    return Work(name, ["env", *variables, python_with("pandas", "pyarrow", "tqdm"), "-c", code])


def added_to_a_campaign(rounds: int) -> tuple[float, str]:
    run = cheap_trials(100)
    scenario, folder = run.command[2], str(folder_of(run))
    works = [
        python("faultgap.run", f"import faultgap; faultgap.run({scenario!r}, {folder!r}, jobs=1, force=True)"),
        replace(run, name="the command"),
        python("Python's own start", "pass"),
    ]
    times = [[1000 * work.run().cpu_seconds for work in works] for _ in range(4 * rounds)]
    added = statistics.median(whole - command - start for whole, command, start in times)
    medians = map(statistics.median, zip(*times, strict=True))
    return added, ", ".join(f"{work.name} {median:.0f} ms" for work, median in zip(works, medians, strict=True))


def rows() -> Iterator[Row]:
    yield Row("Python's addition to a campaign, its import included", added_to_a_campaign, at_most=50, unit=" ms")
    run = replace(cheap_trials(1_000_000), name="run")
    run.run()
    load = python("load", f"import faultgap; r = faultgap.load({str(folder_of(run))!r}); r.trials, r.episodes")
    yield cost(
        "Loading 1,000,000 trials and their episodes, against running them", replace(load, units=run.units), run, 1
    )
