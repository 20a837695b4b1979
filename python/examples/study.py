"""A study of an opening range breakout. Each `# %%` is a notebook's cell.

python study.py SPY_1min.csv SPY
"""

# %% Load minute bars.
import sys

import pandas as pd

import windhover

path, symbol = sys.argv[1:3]  # in a notebook, write them here
store = windhover.open(".windhover")
tapes = store.load(pd.read_csv(path), symbol=symbol)
print(len(tapes), "days")

# %% Trade the first break of the first five minutes' range, with a stop at its other end.
plan = """
PARAM reward = 4
LET top = high(09:30..09:35)
LET bottom = low(09:30..09:35)

PLAN up ttl 12:00
  WHEN spot crosses above top
  DO buy 100% worth @ market
  STOP bottom
  TP top + $reward * (top - bottom)
  EXIT T-1

PLAN down ttl 12:00
  WHEN spot crosses below bottom
  DO short 100% worth @ market
  STOP top
  TP bottom - $reward * (top - bottom)
  EXIT T-1
"""
run = store.backtest(plan, tapes=tapes, account="margin")
print(run)
print({figure: run.stats[figure] for figure in ("total_return", "sharpe", "sharpe_ci", "max_drawdown")})

# %% Where did the money come from?
print(run.round_trips.groupby(["plan", "ended_by"])["net"].agg(["count", "sum", "mean"]).round(2))

# %% Does it survive a wider spread than the cent that is assumed on bars?
print(store.backtest(plan, tapes=tapes, account="margin", half_spread="1bp"))

# %% The best of several targets looks good by luck alone. A walk-forward shows what choosing among them would have earned.
windows = {"train": len(tapes) // 2, "test": len(tapes) // 4}
grid = store.grid({"breakout": plan}, tapes=tapes, account="margin", matrix={"reward": [1, 2, 4, 10]}, walk_forward=windows)
print(grid.board[["label", "mean_r", "ci_low", "ci_high"]])
print(grid.verdict)

# %% Make every byte of the run again from the tapes, and write its page.
print(run.audit()["runs"][0]["verdict"])
run.report("breakout.html", max_mb=2)
