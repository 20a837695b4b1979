"""What both peers need of dip.kestrel and its quotes. Prices are in cents."""

import numpy as np
from numba import njit

SECOND = 10**9
TTL = (1_709_649_000 + 375 * 60) * SECOND  # 2024-03-05 15:45 in New York
PATIENCE = 30 * SECOND
SHARES, FEE = 100.0, 0.005
LABEL = "dip"


def read_quotes(path: str) -> np.ndarray:
    """Returns five rows: the times, bids, asks, bid sizes and ask sizes."""
    quotes = np.loadtxt(path, dtype="i8,f8,f8,i8,i8", delimiter=",", skiprows=1, usecols=(0, 2, 3, 4, 5), ndmin=1)
    bid, ask = (np.rint(quotes[field] * 100).astype(np.int64) for field in ("f1", "f2"))
    return np.array([quotes["f0"], bid, ask, quotes["f3"], quotes["f4"]])


@njit
def crossings(ts: np.ndarray, bid: np.ndarray, ask: np.ndarray) -> np.ndarray:
    """Marks the quotes at which velocity(1m) crosses below -0.05%."""
    crossed, past, was_above = np.zeros(len(ts), np.bool_), -1, False
    for i in range(len(ts)):
        while ts[past + 1] <= ts[i] - 60 * SECOND:
            past += 1
        if past >= 0:
            below = (bid[i] + ask[i]) * 10_000 < (bid[past] + ask[past]) * 9_995
            crossed[i], was_above = was_above and below, not below
    return crossed


@njit
def target(basis: int) -> int:
    return (basis * 1001 + 999) // 1000


@njit
def stopped(basis: int, bid: int, ask: int) -> bool:
    return (bid + ask) * 1000 < 2 * basis * 999
