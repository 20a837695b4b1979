"""Time the sweep of cross.kestrel with vectorbt: vectorbt_sweep.py BARS.csv FAST,... SLOW,...

The averages start afresh each day, and orders fill at the next open.
"""

import sys
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from itertools import product

import numpy as np
import pandas as pd
import vectorbt as vbt
from timing import Outcome, Way, serve

INCLUDES = "the averages, the signals, Portfolio.from_signals and each variant's profit, on one core with the bars in memory"
BARS_A_DAY = 390
TTL, LAST_EXIT = 359, 384  # the bars that close at 15:30 and 15:55
SHARES, COST = 100, 1.5  # a fill pays half a cent a share, and a cent of spread


def sweep(opens: np.ndarray, closes: np.ndarray, variants: list[tuple[int, int]]) -> dict[str, Outcome]:
    minute = np.arange(len(closes)) % BARS_A_DAY
    # Sums of whole cents are exact, so averages that are equal compare as equal.
    cents, windows = np.rint(closes * 100), {window for variant in variants for window in variant}
    mean = {n: np.where(minute >= n - 1, vbt.generic.nb.rolling_mean_1d_nb(cents, n), np.nan) for n in windows}
    early, late = minute[1:-1] < TTL, minute[:-1] >= LAST_EXIT
    entries, exits = np.zeros((2, len(variants), len(closes)), dtype=bool)
    for i, (fast, slow) in enumerate(variants):
        gap = mean[fast] - mean[slow]
        entries[i, 2:] = (gap[1:-1] > 0) & (gap[:-2] <= 0) & early
        exits[i, 1:] = (gap[:-1] < 0) | late
    portfolio = vbt.Portfolio.from_signals(
        closes[:, None],
        entries.T,
        exits.T,
        price=opens[:, None],
        size=SHARES,
        fixed_fees=COST,
        init_cash=1e9,
        # These two spare it room for an order on every bar, and a copy of the closes for each variant.
        max_orders=2 * np.count_nonzero(entries) + 1,
        fillna_close=False,
    )
    fills = np.bincount(portfolio.order_records["col"], minlength=len(variants))
    return {
        f"fast={fast} slow={slow}": Outcome(int(count), net)
        for (fast, slow), count, net in zip(variants, fills, portfolio.total_profit(), strict=True)
    }


def on_engine(engine: str, way: Way) -> dict[str, Outcome]:
    vbt.settings["engine"] = engine
    return way()


def main() -> None:
    bars = pd.read_csv(sys.argv[1], usecols=["open", "close"])
    variants = list(product(*(map(int, windows.split(",")) for windows in sys.argv[2:4])))
    way = partial(sweep, bars["open"].to_numpy(), bars["close"].to_numpy(), variants)
    ways = {"Numba": way}
    includes = INCLUDES + ". Its Rust engine is not installed, and was not timed"
    if find_spec("vectorbt_rust"):
        ways = {"Numba": partial(on_engine, "numba", way), f"Rust {version('vectorbt-rust')}": partial(on_engine, "rust", way)}
        includes = INCLUDES
    serve(f"vectorbt {vbt.__version__}", includes, ways)


if __name__ == "__main__":
    main()
