"""Time dip.kestrel with hftbacktest: hftbacktest_ticks.py QUOTES.csv

Its book takes every quote, but a call from Numba for each would cost more than the book does. So the
strategy finds its signals first, and sleeps until the next signal or, while it holds, the next price.

hftbacktest fills a resting order that the market touches, and Windhover only one that it goes through.
So each limit is a cent further away, which fills on the same quote, and the maker's fee takes that cent back.
"""

import sys
from typing import Any

import hftbacktest as hft
import numpy as np
from dip import FEE, LABEL, PATIENCE, SHARES, TTL, crossings, read_quotes, stopped, target
from hftbacktest import GTC, LIMIT, MARKET
from numba import njit
from timing import Outcome, serve

INCLUDES = (
    "the signal, and a ROIVectorMarketDepthBacktest of every quote under a Numba strategy that sleeps between signals and prices, "
    "on one core. From .npy, its files are mapped from the file cache"
)
CENT = 0.01
EVENTS_FILE, QUOTES_FILE = "hftbacktest-events.npy", "hftbacktest-quotes.npy"


def depth_events(quotes: np.ndarray) -> np.ndarray:
    """Returns the fewest events that keep a book of one level a side."""
    ts, bid, ask, bid_size, ask_size = quotes
    parts = []
    for side, price, size in ((hft.BUY_EVENT, bid, bid_size), (hft.SELL_EVENT, ask, ask_size)):
        moved = np.flatnonzero(np.diff(price)) + 1
        changed = np.flatnonzero(np.diff(price, prepend=0) | np.diff(size, prepend=0))
        # The new level comes before the old one goes, so that the book never searches an empty side.
        for rows, level, qty in ((changed, price[changed], size[changed]), (moved, price[moved - 1], 0)):
            part = np.zeros(len(rows), hft.event_dtype)
            part["ev"] = hft.DEPTH_EVENT | hft.EXCH_EVENT | hft.LOCAL_EVENT | side
            part["exch_ts"] = part["local_ts"] = ts[rows]
            part["px"], part["qty"] = level * CENT, qty
            parts.append(part)
    events = np.concatenate(parts, dtype=hft.event_dtype)
    return events[np.argsort(events["exch_ts"], kind="stable")]


@njit
def trade(hbt: Any, ts: np.ndarray, bid: np.ndarray, ask: np.ndarray) -> tuple[int, float]:
    crossed, depth = crossings(ts, bid, ask), hbt.depth(0)
    order, fired_at, basis, holding = 0, 0, 0, False
    hbt.elapse(0)  # starts the clock
    for i, now in enumerate(ts):
        if holding and bid[i] == bid[i - 1] and ask[i] == ask[i - 1]:
            continue
        if not (holding or fired_at > 0 or (crossed[i] and now < TTL)):
            continue
        hbt.elapse(now - hbt.current_timestamp)
        if holding:
            holding = hbt.position(0) > 0
            if holding and stopped(basis, depth.best_bid_tick, depth.best_ask_tick):
                hbt.cancel(0, order, True)
                order, holding = order + 1, False
                hbt.submit_sell_order(0, order, depth.best_bid, SHARES, GTC, MARKET, True)
        elif not fired_at:
            hbt.clear_inactive_orders(0)
            order, fired_at, basis = order + 1, now, depth.best_bid_tick
            hbt.submit_buy_order(0, order, (basis - 1) * CENT, SHARES, GTC, LIMIT, True)
        elif hbt.position(0) > 0:
            order, fired_at, holding = order + 1, 0, True
            hbt.submit_sell_order(0, order, (target(basis) + 1) * CENT, SHARES, GTC, LIMIT, True)
        elif now - fired_at >= PATIENCE or now >= TTL:
            fired_at = 0
            hbt.cancel(0, order, True)
    hbt.elapse(ts[-1] - hbt.current_timestamp)
    state = hbt.state_values(0)
    return state.num_trades, state.balance + state.position * depth.best_bid - state.fee


def run(events: np.ndarray, quotes: np.ndarray) -> dict[str, Outcome]:
    ts, bid, ask = quotes
    asset = (
        hft.BacktestAsset()
        .data(events)
        .linear_asset(1.0)
        .constant_order_latency(0, 0)
        .risk_adverse_queue_model()
        .no_partial_fill_exchange()
        .trading_qty_fee_model(FEE + CENT, FEE)
        .tick_size(CENT)
        .lot_size(1.0)
        .roi_lb(50.0)
        .roi_ub(150.0)
    )
    hbt = hft.ROIVectorMarketDepthBacktest([asset])
    fills, net = trade(hbt, ts, bid, ask)
    hbt.close()
    return {LABEL: Outcome(fills, net)}


def mapped(path: str) -> np.ndarray:
    return np.asarray(np.load(path, mmap_mode="r"))


def main() -> None:
    quotes = read_quotes(sys.argv[1])
    events, quotes = depth_events(quotes), quotes[:3]
    np.save(EVENTS_FILE, events)
    np.save(QUOTES_FILE, quotes)
    ways = {"from .npy": lambda: run(mapped(EVENTS_FILE), mapped(QUOTES_FILE)), "data in memory": lambda: run(events, quotes)}
    serve(f"hftbacktest {hft.__version__}", INCLUDES, ways)


if __name__ == "__main__":
    main()
