"""Time dip.kestrel with vectorbt: vectorbt_ticks.py QUOTES.csv

vectorbt has no resting orders and takes one order a row, so the order function holds the
limits and tests the strict cross itself. Displayed sizes are ignored: none is under 100.
"""

import sys

import numpy as np
import vectorbt as vbt
from dip import FEE, LABEL, PATIENCE, SHARES, TTL, crossings, read_quotes, stopped, target
from numba import njit
from timing import Outcome, serve
from vectorbt.portfolio.enums import Order, OrderContext
from vectorbt.portfolio.nb import order_nb, order_nothing_nb

INCLUDES = "the signal, Portfolio.from_order_func and the profit, on one core. Its Rust engine takes no order function"


@njit
def step(c: OrderContext, ts: np.ndarray, bid: np.ndarray, ask: np.ndarray, crossed: np.ndarray, entry: np.ndarray) -> Order:
    """entry holds the time of firing (0 while armed) and the limit."""
    i, fired_at, basis = c.i, entry[0], entry[1]
    if c.position_now > 0:
        if bid[i] > target(basis):
            return order_nb(-SHARES, target(basis) / 100, fixed_fees=SHARES * FEE)
        if stopped(basis, bid[i], ask[i]):
            return order_nb(-SHARES, bid[i] / 100, fixed_fees=SHARES * FEE)
    elif ts[i] < TTL and fired_at:
        if ask[i] < basis:
            entry[0] = 0
            return order_nb(SHARES, basis / 100, fixed_fees=SHARES * FEE)
        if ts[i] - fired_at >= PATIENCE:
            entry[0] = 0
    elif ts[i] < TTL and crossed[i]:
        entry[0], entry[1] = ts[i], bid[i]
    return order_nothing_nb()


def run(ts: np.ndarray, bid: np.ndarray, ask: np.ndarray) -> dict[str, Outcome]:
    portfolio = vbt.Portfolio.from_order_func(
        bid / 100,
        step,
        ts,
        bid,
        ask,
        crossings(ts, bid, ask),
        np.zeros(2, np.int64),
        init_cash=100_000.0,
        max_orders=10_000,
        update_value=False,
        fill_pos_record=False,
        fillna_close=False,
    )
    return {LABEL: Outcome(len(portfolio.order_records), portfolio.total_profit())}


def main() -> None:
    ts, bid, ask = read_quotes(sys.argv[1])[:3]
    serve(f"vectorbt {vbt.__version__}", INCLUDES, {"data in memory": lambda: run(ts, bid, ask)})


if __name__ == "__main__":
    main()
