"""Trains a linear policy on the first two thirds of some days, and grades it on the rest.

    python train_policy.py SPY_1min.csv SPY [GENERATIONS]

It learns by the cross-entropy method, which needs only NumPy. Expect it to find more in its training days than is there.
"""

import sys

import gymnasium
import numpy as np

import windhover

POPULATION, ELITE = 64, 12

path, symbol = sys.argv[1:3]
generations = int(sys.argv[3]) if len(sys.argv) > 3 else 10
store = windhover.open(".windhover")
tapes = store.load(path, symbol=symbol)
training, held_out = tapes[: len(tapes) * 2 // 3], tapes[len(tapes) * 2 // 3 :]

features = ["100 * (spot / vwap - 1)", "100 * (spot / prior_close - 1)", "rsi(14,5m) / 50 - 1"]
rules = {"store": store, "account": "margin", "span": "all", "step": "30m", "window": 2, "features": features}


def weights(parameters: np.ndarray, observations: np.ndarray) -> np.ndarray:
    return np.tanh((parameters * observations).sum(axis=-1, keepdims=True))


def nets_of(envs: gymnasium.vector.VectorEnv, population: np.ndarray) -> np.ndarray:
    """Every candidate plays all of the days, in one episode."""
    observations, _ = envs.reset()
    nets, ended = np.zeros(POPULATION), np.zeros(POPULATION, bool)
    while not ended.all():
        observations, rewards, ended, _, _ = envs.step(weights(population, observations))
        nets += rewards
    return nets


def grade(parameters: np.ndarray, days: list[str], label: str) -> windhover.Run:
    """Plays all the days as one episode, and keeps it as a run."""
    with gymnasium.make("windhover/Trade-v0", tapes=days, label=label, **rules) as env:
        observation, _ = env.reset()
        ended = False
        while not ended:
            observation, _, ended, _, _ = env.step(weights(parameters, observation))
        return env.unwrapped.keep()


random = np.random.default_rng(0)
envs = gymnasium.make_vec("windhover/Trade-v0", POPULATION, tapes=training, **rules)
mean, spread = np.zeros(len(envs.columns)), np.ones(len(envs.columns))
for _ in range(generations):
    population = random.normal(mean, spread, (POPULATION, len(mean)))
    elite = population[np.argsort(nets_of(envs, population))[-ELITE:]]
    mean, spread = 0.7 * mean + 0.3 * elite.mean(axis=0), 0.7 * spread + 0.3 * elite.std(axis=0)
envs.close()
print(dict(zip(envs.columns, mean.round(2).tolist(), strict=True)))

for run in (
    grade(mean, training, "in-sample"),
    grade(mean, held_out, "held-out"),
    store.backtest(agent="baseline:hold", tapes=held_out, account="margin"),
):
    print(f"{run.blotter['config']['label']:14} {len(run.days):4} days  net {run.net:+10,.2f}  {run.trust}")
