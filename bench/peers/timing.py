"""The peers' side of `go run ./bench`, which starts each once so that it compiles once.

A peer prints one line of JSON when it is ready, and one more for each line that it reads.
"""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter, process_time


@dataclass
class Outcome:
    """What one variant of a strategy did."""

    fills: int
    net: float


# A way is one manner of doing the whole workload. It returns each variant's outcome by its label.
Way = Callable[[], dict[str, Outcome]]


def measure(name: str, way: Way) -> dict[str, object]:
    wall, cpu = perf_counter(), process_time()
    outcomes = way()
    wall, cpu = perf_counter() - wall, process_time() - cpu
    spelt = {label: {"fills": outcome.fills, "net": f"{outcome.net:.2f}"} for label, outcome in outcomes.items()}
    return {"way": name, "wall_s": wall, "cpu_s": cpu, "outcomes": spelt}


def serve(release: str, includes: str, ways: dict[str, Way]) -> None:
    """Runs each way once untimed, which compiles it, and then times them all on request."""
    for way in ways.values():
        way()
    print(json.dumps({"release": release, "includes": includes}), flush=True)
    for _ in sys.stdin:
        print(json.dumps([measure(name, way) for name, way in ways.items()]), flush=True)
