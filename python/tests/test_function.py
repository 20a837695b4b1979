import dataclasses
import functools
import http.client
import threading
import typing
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from conftest import minute_bars

import windhover
from windhover import _endpoint, turn
from windhover.frame import json_name

ONE_DAY = {"tapes": "abc-20240306", "wake_every": "3h", "staleness": "24h"}


def test_a_function_sees_arrays_and_trades(store: windhover.Store, tmp_path: Path) -> None:
    frames: list[windhover.Frame] = []

    def decide(frame: windhover.Frame) -> Any:
        frames.append(frame)
        return {
            "12:30": windhover.Turn([windhover.place_order("buy", "ABC", np.int64(7)), windhover.schedule_wake(5)], "why not"),
            "12:35": [windhover.flatten("ABC"), windhover.schedule_wake("13:00")],
            "13:00": windhover.target(ABC=np.float32(0.5)),
        }.get(frame.clock_et)

    run = store.run(decide, **ONE_DAY)
    assert [frame.clock_et for frame in frames] == ["09:30", "12:30", "12:35", "13:00", "15:30"]
    assert [frame.position("ABC") for frame in frames[:4]] == [0, 0, 7, 0]
    assert frames[4].position("ABC") * frames[3]["ABC"].levels.spot == pytest.approx(50_000, rel=0.01)
    assert (run.trust, run.blotter["config"]["label"]) == ("self-declared", "decide")

    run.transcript(tmp_path / "calls.jsonl")
    calls = pd.read_json(tmp_path / "calls.jsonl", lines=True)
    assert [messages[0]["content"] for messages in calls["messages"]] == [frame.text for frame in frames]
    assert calls["reward"].sum() == pytest.approx(run.net)

    bars, briefing, noon = minute_bars(1), frames[0]["ABC"], frames[1]["ABC"]
    assert briefing.levels.spot is None and len(briefing.tape) == 0
    assert noon.tape.close.tolist() == bars.loc["2024-03-06 11:30":"2024-03-06 12:29", "close"].tolist()
    assert noon.daily.high.tolist() == [bars.loc[date, "high"].max() for date in ("2024-03-04", "2024-03-05")]


def test_an_exception_stops_the_run_and_the_same_call_carries_on(store: windhover.Store) -> None:
    class Agent:
        def __init__(self, fails_at: str) -> None:
            self.fails_at, self.asked, self.told = fails_at, [], []

        def __call__(self, frame: windhover.Frame) -> None:
            if frame.clock_et == self.fails_at:
                raise ZeroDivisionError
            self.asked.append(frame.clock_et)

        def resume(self, frame: windhover.Frame, turn: windhover.Turn) -> None:
            self.told.append(frame.clock_et)

    with pytest.raises(ZeroDivisionError, match="given name='stops'"):
        store.run(Agent("15:30"), name="stops", **ONE_DAY)
    second = Agent("never")
    run = store.run(second, name="stops", **ONE_DAY)
    assert (second.told, second.asked) == (["09:30", "12:30"], ["15:30"])
    assert run.blotter["outcomes"]["turn"] == 3


def test_a_finished_run_is_not_passed_off_as_another_functions(store: windhover.Store) -> None:
    def hold(weight: float, frame: windhover.Frame) -> windhover.Action:
        return windhover.target(ABC=weight)

    assert store.run(functools.partial(hold, 0.5), name="held", **ONE_DAY).blotter["config"]["label"] == "hold"
    with pytest.raises(windhover.BadInput, match="hold was not called"):
        store.run(functools.partial(hold, 1), name="held", **ONE_DAY)
    assert "held" in store and "hel" not in store


def test_refusals_are_logged(store: windhover.Store, caplog: pytest.LogCaptureFixture) -> None:
    store.run(lambda frame: windhover.target(ABD=1), **ONE_DAY)
    assert "refused, such as: ABD has not appeared on the tape" in caplog.text


def test_what_is_no_turn_is_an_error_and_not_a_stand_down() -> None:
    half = windhover.target(ABC=np.array([0.5]))
    assert turn.as_json(windhover.Turn(half, "why")) == {"actions": [{"kind": "target", "weights": {"ABC": 0.5}}], "journal": "why"}
    assert turn.as_json({"journal": "waiting"}) == {"journal": "waiting"}
    assert windhover.place_order("buy", "BTCUSD", np.float32(0.1))["order"]["qty"] == "0.1"
    for answer in (0.5, "buy", {"ABC": 0.5}, [half, None]):
        with pytest.raises(TypeError, match="is not a turn"):
            turn.as_json(answer)
    with pytest.raises(ValueError, match="the weight of ABC is nan"):
        windhover.target(ABC=np.float32("nan"))


def test_only_the_driver_reaches_the_function() -> None:
    with _endpoint.Endpoint(lambda frame: pytest.fail("a stranger was answered")) as endpoint:
        connection = http.client.HTTPConnection(*endpoint.server_address)
        connection.request("POST", "/?guess", "{}")
        threading.Thread(target=endpoint.handle_request).start()
        assert connection.getresponse().status == 403


def test_each_field_of_a_frame_is_in_the_schema(store: windhover.Store) -> None:
    def check(kind: type, schema: dict[str, Any]) -> int:
        properties, count = schema.get("items", schema)["properties"], 0
        for field in dataclasses.fields(kind):
            if kind is not windhover.Frame or field.name not in ("raw", "text"):
                part, inner = properties[json_name(field.name)], (*typing.get_args(field.type), field.type)[0]
                count += check(inner, part) if dataclasses.is_dataclass(inner) else 1
        return count

    assert check(windhover.Frame, store.command("driver schema", "frame")) > 100
