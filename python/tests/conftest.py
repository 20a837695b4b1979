import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import windhover

ROOT = Path(__file__).parents[2]
DATES = ["2024-03-04", "2024-03-05", "2024-03-06", "2024-03-07"]

PLAN = """PARAM size = 10
PLAN once
  WHEN time >= 10:00
  DO buy $size shares @ market
  EXIT time >= 15:00
"""


def minute_bars(seed: int, dates: list[str] = DATES) -> pd.DataFrame:
    """A random walk, by the minute."""
    times = pd.DatetimeIndex([t for date in dates for t in pd.date_range(f"{date} 09:30", periods=390, freq="min", tz="America/New_York")])
    prices = (100 * np.exp(np.random.default_rng(seed).normal(0, 0.0005, len(times) + 1).cumsum())).round(2)
    first, last = prices[:-1], prices[1:]
    high, low = (np.maximum(first, last) + 0.01).round(2), (np.minimum(first, last) - 0.01).round(2)
    return pd.DataFrame({"open": first, "high": high, "low": low, "close": last, "volume": 100_000}, index=times)


@pytest.fixture(scope="session")
def store(tmp_path_factory: pytest.TempPathFactory) -> windhover.Store:
    store = windhover.open(tmp_path_factory.mktemp("shared") / "store")
    store.load(minute_bars(1), name="abc")
    store.load(minute_bars(2), name="xyz")
    return store


def start_python(code: str) -> "subprocess.Popen[str]":
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python" / "src")}
    return subprocess.Popen([sys.executable, "-c", code], env=environment, stdout=subprocess.PIPE, text=True)


def children_of(pid: int) -> list[int]:
    if not Path(f"/proc/{pid}/task/{pid}/children").exists():
        pytest.skip("this system does not list a process's children in /proc")
    return [int(child) for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()]


def has_ended(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


def eventually(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
