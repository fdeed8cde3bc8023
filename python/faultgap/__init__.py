"""Measure how far faults spread in self-stabilizing protocols, and how long repair takes.

Each function runs the `faultgap` command, which is installed with this package.
"""

from faultgap._commands import check, compare, replay, run, search
from faultgap._errors import BadInput, CouldNotFinish, Error
from faultgap._results import Answer, Replay, Result, load

__all__ = [
    "Answer",
    "BadInput",
    "CouldNotFinish",
    "Error",
    "Replay",
    "Result",
    "check",
    "compare",
    "load",
    "replay",
    "run",
    "search",
]
