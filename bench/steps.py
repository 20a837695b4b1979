"""Times the Gymnasium environments, beside gym-trading-env and sharpearena where those are installed.

    python bench/steps.py SPY_1min.csv.gz

The file has minute bars, with the columns datetime, open, high, low, close and volume. Every environment has one
symbol and episodes of 390 steps, and is given a new random action at each step, so that nearly every step trades.
"""

import importlib.util
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from typing import NamedTuple

import gymnasium
import numpy as np
import pandas as pd

import windhover

ROUNDS, SECONDS, EPISODE, VECTOR = 9, 1.0, 390, 64

Env = gymnasium.Env | gymnasium.vector.VectorEnv


def environments(bars: pd.DataFrame, folder: str) -> Iterator[tuple[str, Env]]:
    store = windhover.open(folder)
    store.load(bars, name="spy")
    keywords = {"store": store, "tapes": "spy-*", "account": "margin"}
    yield "windhover", gymnasium.make("windhover/Trade-v0", **keywords)
    yield f"windhover x{VECTOR}", gymnasium.make_vec("windhover/Trade-v0", VECTOR, **keywords)
    if importlib.util.find_spec("gym_trading_env"):
        from gym_trading_env.environments import TradingEnv

        table = bars.assign(feature_return=bars["close"].pct_change()).dropna()

        def make() -> Env:
            return TradingEnv(table, list(np.linspace(-1, 1, 21)), windows=30, trading_fees=1e-5, max_episode_duration=EPISODE, verbose=0)

        yield "gym-trading-env", make()
        yield f"gym-trading-env x{VECTOR}", gymnasium.vector.SyncVectorEnv([make] * VECTOR)
    if importlib.util.find_spec("sharpearena"):
        from sharpearena import SharpeArenaEnv, SharpeArenaVectorEnv

        yield "sharpearena", SharpeArenaEnv(n_symbols=1, n_days=EPISODE)
        yield f"sharpearena x{VECTOR}", SharpeArenaVectorEnv(VECTOR, n_symbols=1, n_days=EPISODE)


class Round(NamedTuple):
    steps: int
    wall: float
    cpu: float


def time_round(env: Env) -> Round:
    """Times whole episodes, with their resets."""
    actions = [env.action_space.sample() for _ in range(EPISODE)]
    width, steps, wall, cpu = getattr(env, "num_envs", 0), 0, time.perf_counter(), time.process_time()
    while time.perf_counter() - wall < SECONDS:
        env.reset()
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            steps += width or 1
            if not width and (terminated or truncated):
                break
    return Round(steps, time.perf_counter() - wall, time.process_time() - cpu)


def close(env: Env) -> float:
    """Returns the CPU seconds of the process that ended with it, if it had one."""
    before = os.times()
    env.close()
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        envs = dict(environments(pd.read_csv(sys.argv[1], index_col="datetime", parse_dates=True), folder))
        rounds = [{name: time_round(env) for name, env in envs.items()} for _ in range(ROUNDS)]
        print(f"{'steps a second':24}{'median':>10}{'best':>10}{'CPU us a step':>16}")
        for name, env in envs.items():
            own = [each[name] for each in rounds]
            rates = [each.steps / each.wall for each in own]
            cpu = (sum(each.cpu for each in own) + close(env)) / sum(each.steps for each in own)
            print(f"{name:24}{statistics.median(rates):10,.0f}{max(rates):10,.0f}{cpu * 1e6:16.1f}")


if __name__ == "__main__":
    main()
