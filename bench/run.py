"""Prints the table of benchmarks. Each file in suites/ gives some of its rows."""

import argparse
import importlib
from pathlib import Path

from harness import Row

SUITES = sorted(path.stem for path in (Path(__file__).parent / "suites").glob("*.py"))


def line(row: Row, rounds: int) -> tuple[str, bool]:
    figure, remark = row.measure(rounds)
    goals = [(f"{sign} {bound:g}{row.unit}", met) for sign, bound, met in [
        ("≥", row.at_least, figure >= (row.at_least or 0)),
        ("≤", row.at_most, figure <= (row.at_most or 0)),
    ] if bound is not None]
    goal = ", ".join(text if met else f"{text}, missed" for text, met in goals)
    shown = f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"
    return f"| {row.name} | {shown}{row.unit} | {goal} | {remark} |", all(met for _, met in goals)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"from {', '.join(SUITES)}; by default, all")
    parser.add_argument("--rounds", type=int, default=5, help="interleaved rounds for each ratio")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the rows whose names contain this")
    arguments = parser.parse_args()
    print("| Benchmark | Result | Goal | Behind it |\n|---|--:|---|---|")
    missed = 0
    for suite in arguments.suites or SUITES:
        for row in importlib.import_module(f"suites.{suite}").rows():
            if arguments.only in row.name:
                text, met = line(row, arguments.rounds)
                missed += not met
                print(text, flush=True)
    print(f"\n{missed} goals missed")


main()
