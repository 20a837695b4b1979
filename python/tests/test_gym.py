import json
import os
import pickle
import signal
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import pytest
from conftest import DATES, children_of, eventually, has_ended, minute_bars, start_python
from gymnasium.utils.env_checker import check_env

import windhover

Make = Callable[..., Any]


@pytest.fixture
def make(store: windhover.Store) -> Iterator[Make]:
    made = []

    def make(name: str = "Trade", envs: int = 0, **keywords: Any) -> Any:
        keywords = {"store": store, "tapes": "abc-*"} | keywords
        made.append(
            gymnasium.make_vec(f"windhover/{name}-v0", envs, **keywords) if envs else gymnasium.make(f"windhover/{name}-v0", **keywords)
        )
        return made[-1].unwrapped

    yield make
    for env in made:
        env.close()


def play(env: Any, policy: Callable[[Any], Any], start: str = DATES[0]) -> list[tuple[Any, float, dict[str, Any]]]:
    observation, _ = env.reset(options={"start": start})
    steps, ended = [], False
    while not ended:
        observation, reward, ended, _, info = env.step(policy(observation))
        steps.append((observation, reward, info))
    return steps


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "keywords"), [("Trade", {"account": "margin"}), ("Text", {})])
def test_gymnasium_accepts_it(make: Make, name: str, keywords: dict[str, Any]) -> None:
    check_env(make(name, **keywords))


def test_rewards_add_up_to_the_kept_run(make: Make, store: windhover.Store) -> None:
    env = make(tapes=["abc-*", "xyz-*"], instruments=["xyz", "ABC"], account="margin", span=3, step="5m", borrow_rate="30%")
    assert (env.symbols, env.starts) == (["XYZ", "ABC"], DATES[:2])
    before, random = store.command("driver store status")["runs"], np.random.default_rng(0)
    steps = play(env, lambda _: [random.uniform(-1, 0), random.uniform(0, 1)], DATES[1])
    assert len(steps) == 3 * 78
    assert store.command("driver store status")["runs"] == before

    env.reset()
    run = env.keep("kept")
    assert sum(reward for _, reward, _ in steps) == pytest.approx(run.net, abs=1e-6)
    assert float(run.blotter["account"]["borrowing"]) > 0
    assert run.fills.groupby("instrument")["side"].first().to_dict() == {"ABC": "buy", "XYZ": "sell"}
    assert run.trust == "self-declared" and run.audit()["runs"][0]["reexecuted"] and run.replay().run_id == run.run_id
    with pytest.raises(windhover.BadInput, match="belongs to another run"):
        env.keep("kept")


def test_the_observation_is_what_the_bars_say(make: Make) -> None:
    env = make(window=3, features=["sma(5,1m)", "candle(1d).high"])
    assert env.columns == [
        "ABC return 2",
        "ABC return 1",
        "ABC return 0",
        "ABC sma(5,1m)",
        "ABC candle(1d).high",
        "ABC weight",
        "elapsed",
        "net",
    ]
    steps, bars = play(env, lambda _: [0.5], DATES[1]), minute_bars(1)
    closes = bars["close"].to_numpy()
    returns = 100 * (closes[1:] / closes[:-1] - 1)
    assert steps[0][0][:3] == pytest.approx([0, 0, returns[389]], abs=1e-6)
    observation, _, info = steps[59]
    assert observation[:5] == pytest.approx([*returns[446:449], closes[445:450].mean(), bars.loc[DATES[0], "high"].max()], rel=1e-6)
    assert observation[5:] == pytest.approx([0.5, 60 / 390, info["equity"] / 1000 - 100], abs=2e-3)


def test_a_vector_steps_as_single_environments_do(make: Make) -> None:
    keywords = {"step": "30m", "features": [], "account": "margin", "reward": lambda before, after: np.log(after / before)}
    envs, env = make(envs=16, **keywords), make(**keywords)
    actions = np.random.default_rng(0).uniform(-1, 1, (13, 16, 1))
    assert envs.reset(seed=0, options={"start": DATES * 4})[1]["start"].tolist() == DATES * 4
    steps = [envs.step(action) for action in actions]
    assert [ended.sum() for _, _, ended, _, _ in steps] == [0] * 12 + [16]
    for i in (0, 15):
        own = iter(actions[:, i])
        alone = play(env, lambda _, own=own: next(own), DATES[i % 4])
        assert [(step[0][i].tolist(), step[1][i]) for step in steps] == [(observation.tolist(), reward) for observation, reward, _ in alone]

    observations, rewards, ended, _, infos = envs.step(np.full((16, 1), np.nan))
    assert set(infos["start"]) <= set(DATES)
    assert not observations.any() and not rewards.any() and not ended.any()
    assert envs.keep(15).run_id == env.keep().run_id

    moved = envs.step(actions[0])[0]
    observations, infos = envs.reset(options={"reset_mask": np.arange(16) == 3})
    assert (observations != moved).any(axis=1).nonzero()[0].tolist() == infos["_start"].nonzero()[0].tolist() == [3]


def test_the_observation_and_the_action_can_be_replaced(make: Make) -> None:
    spaces = {"observation_space": gymnasium.spaces.Discrete(100), "action_space": gymnasium.spaces.Discrete(10)}
    envs = make(
        envs=2,
        step="3h",
        observe=lambda frame: int(frame.position("ABC")),
        act=lambda action, frame: windhover.place_order("buy", frame.markets[0].symbol, action),
        **spaces,
    )
    envs.reset(seed=0)
    assert [envs.step(np.array([1, 7]))[0].tolist() for _ in range(3)] == [[1, 7], [2, 14], [3, 21]]
    assert envs.keep(1).fills["qty"].tolist() == [7, 7, 7]


def test_bad_input_is_refused_and_moves_nothing(make: Make) -> None:
    with pytest.raises(windhover.BadInput, match="would never warm up; give --history") as refusal:
        make(features=["sma(20,1d)"])
    assert refusal.value.__suppress_context__
    env = make(step="1h")
    with pytest.raises(windhover.BadInput, match="reset the environment"):
        env.step([0])
    with pytest.raises(windhover.BadInput, match="no episode starts on 2020-01-01"):
        env.reset(options={"start": "2020-01-01"})
    env.reset()
    for action, words in [([np.nan], "the weight of ABC is NaN"), ([0, 0], "one weight for each")]:
        with pytest.raises(windhover.BadInput, match=words):
            env.step(action)
    with pytest.raises(windhover.BadInput, match="none to keep"):
        env.keep()
    assert env.step([0])[0][-2] == pytest.approx(60 / 390)


def test_an_unpickled_environment_plays_alike_and_tells_of_refusals(make: Make, caplog: pytest.LogCaptureFixture) -> None:
    env, rewards = make(step="3h"), []
    with pickle.loads(pickle.dumps(env)) as twin:
        for each in (env, twin):
            weights = iter([1, -1, 1])
            rewards.append([reward for _, reward, _ in play(each, lambda _, weights=weights: [next(weights)])])
    assert rewards[0] == rewards[1] and any(rewards[0])
    assert env.keep().fills["side"].tolist() == ["buy", "sell", "buy"]
    assert "1 of the orders and actions were refused" in caplog.text


def test_a_text_episode_is_repaired_kept_and_exported(make: Make, tmp_path: Path) -> None:
    env, prompts = make("Text", step="3h"), []
    target = '{"actions": [{"kind": "target", "weights": {"ABC": %s}}]}'
    replies = ['{"actions": [{"kind": "buy"}]}', target % 1, target % 0.5, "<think>hm</think>" + target % 0.2]

    def model(messages: list[dict[str, str]]) -> str:
        prompts.append(messages)
        return replies[len(prompts) - 1]

    steps = play(env, model)
    assert [info["outcome"] for _, _, info in steps] == ["", "turn", "turn", "turn"]
    assert steps[0][1] == 0 and "buy" in prompts[1][-1]["content"]
    assert prompts[0][0] == {"role": "system", "content": prompts[0][0]["content"]} and "2024" not in json.dumps(prompts)

    run = env.keep()
    assert run.trust == "self-declared" and not run.audit()["runs"][0]["unchecked"]
    run.transcript(tmp_path / "calls.jsonl")
    lines = [json.loads(line) for line in (tmp_path / "calls.jsonl").read_text().splitlines()]
    assert [(line["messages"], line["reply"], line["reward"]) for line in lines] == [
        (prompt, reply, reward) for prompt, reply, (_, reward, _) in zip(prompts, replies, steps, strict=True)
    ]
    assert lines[0]["reward_to_go"] == run.net != 0


def test_text_episodes_of_one_day_go_at_their_own_pace(make: Make) -> None:
    envs = make("Text", envs=2, step="3h")
    prompts, _ = envs.reset(options={"start": DATES[1]})
    assert prompts[0] == prompts[1]
    prompts, _, _, _, infos = envs.step(['{"actions": []}', "no JSON, and half of a pair: \ud83d"])
    assert infos["key"].tolist() == ["structural#0#cadence", "open"]
    assert "no JSON" in prompts[1][-2]["content"]


def test_an_unknown_feature_is_named(make: Make, caplog: pytest.LogCaptureFixture) -> None:
    play(make(step="3h", features=["spot", "signal(typo)"]), lambda _: [0])
    eventually(lambda: caplog.messages)
    assert caplog.messages == ['The feature "signal(typo)" of ABC had no value in the first episode, and was shown as 0.']


def test_an_absent_symbol_is_named(make: Make, caplog: pytest.LogCaptureFixture) -> None:
    make(instruments=["ABC", "ABD"], features=[])
    eventually(lambda: caplog.messages)
    [notice] = caplog.messages
    assert notice.startswith('The symbol "ABD" has no price as the first day opens.')


def test_an_interrupted_step_needs_only_a_reset(make: Make) -> None:
    env = make()
    first, _ = env.reset(seed=3)
    driver = env._episodes._process.popen

    def interrupt(*_: object) -> None:
        driver.send_signal(signal.SIGCONT)
        raise KeyboardInterrupt

    previous = signal.signal(signal.SIGALRM, interrupt)
    driver.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, driver.pid, os.WSTOPPED)
    with pytest.raises(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        env.step([1])
    signal.signal(signal.SIGALRM, previous)
    with pytest.raises(windhover.Error, match="interrupted; reset it"):
        env.step([1])
    assert env.reset(seed=3)[0].tolist() == first.tolist()
    assert env.step([1])[0][-2] == pytest.approx(1 / 390)


def test_a_forked_child_does_not_keep_its_parents_driver_alive(store: windhover.Store) -> None:
    owner = start_python(f"""
import os, signal, gymnasium, windhover
env = gymnasium.make("windhover/Trade-v0", store={store!r}, tapes="abc-*")
if os.fork() == 0:
    print(os.getpid(), flush=True)
signal.pause()
""")
    child = int(owner.stdout.readline())
    try:
        [driver] = set(children_of(owner.pid)) - {child}
        owner.kill()
        eventually(lambda: has_ended(driver))
    finally:
        owner.kill()
        os.kill(child, signal.SIGKILL)
        owner.communicate()
