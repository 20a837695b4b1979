import datetime
import json
import signal
import subprocess
import textwrap
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import DATES, PLAN, children_of, eventually, has_ended, minute_bars, start_python

import windhover
from windhover import _commands, _flags


def test_a_backtest_is_the_command_lines(store: windhover.Store, tmp_path: Path) -> None:
    run = store.backtest(
        PLAN, tapes="abc-*", account="margin", set={"size": 25}, fee_share=0.00005, from_=datetime.date(2024, 3, 5), name="<first>"
    )
    (tmp_path / "once.kestrel").write_text(PLAN)
    flags = ["--tape", "abc-*", "--account", "margin", "--set", "size=25", "--fee-share", "0.00005", "--from", "2024-03-05", "--json"]
    printed = subprocess.check_output([_commands.find("driver"), "run", "--store", store.path, "--plan", tmp_path / "once.kestrel", *flags])
    assert run.run_id == json.loads(printed)["run_id"] == store["<first>"].run_id

    assert run.fills["qty"].tolist() == [25] * 6
    assert run.days["net"].sum() == pytest.approx(run.net) == run.stats["net"]
    assert run.audit()["ok"]
    with pytest.raises(windhover.BadInput, match="no call is recorded"):
        run.transcript(tmp_path / "calls.jsonl")
    assert not (tmp_path / "calls.jsonl").exists()
    assert run.replay().run_id == run.run_id != run.replay(order_latency=datetime.timedelta(minutes=2)).run_id
    runs = store.runs()
    assert runs.columns[0] == "name" and runs.set_index("name").loc["<first>", "net"] == run.net
    assert "<polyline" in run._repr_html_() and "&lt;first&gt;" in run._repr_html_()


def test_every_kind_of_frame_gives_the_tape_of_the_file(tmp_path: Path) -> None:
    bars, store = minute_bars(1, DATES[:1]), windhover.open(tmp_path / "store")
    bars.to_csv(tmp_path / "bars.csv", index_label="time")
    wide = pd.concat({"ABC": bars.rename(columns=str.title)}, axis=1, names=["Ticker", "Price"]).swaplevel(axis=1).rename_axis("Datetime")
    kinds = {
        "file": tmp_path / "bars.csv",
        "glob": [tmp_path / "*.csv"],
        "index": bars,
        "naive": bars.tz_localize(None).reset_index(names="time"),
        "text": bars.set_axis(bars.index.astype(str)),
        "periods": bars.tz_localize(None).to_period("min"),
        "polars": pl.from_pandas(bars.reset_index(names="time")),
        "yfinance": wide,
    }
    for name, data in kinds.items():
        assert store.load(data, name=name, symbol="ABC") == [f"{name}-20240304"]
    assert store.tapes()["id"].nunique() == 1


def test_a_resampled_frame_needs_no_dropna(tmp_path: Path) -> None:
    store = windhover.open(tmp_path / "store")
    bars = minute_bars(1, DATES[:2]).resample("5min").agg({"open": "first", "high": "max", "low": "min", "close": "last", "volume": "sum"})
    for name, data in {"bare": bars.dropna(), "padded": bars, "naive": bars.tz_localize(None)}.items():
        store.load(data, name=name, symbol="ABC")
    assert store.tapes()["id"].value_counts().tolist() == [3, 3]


def test_a_tilde_is_the_home_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    minute_bars(1, DATES[:1]).to_csv("bars.csv", index_label="time")
    Path("once.kestrel").write_text(PLAN)
    store = windhover.open("~/store")
    store.backtest("~/once.kestrel", tapes=store.load(Path("~/bars.csv"), symbol="ABC")).report("~/run.html")
    assert Path("store").is_dir() and Path("run.html").exists()


def test_numpys_times_and_decimals_are_settings() -> None:
    settings = {"from_": np.datetime64("2024-03-05", "ns"), "wake_every": np.timedelta64(5, "m"), "capital": Decimal("25E3")}
    assert _flags.flags(settings) == ["--from=2024-03-05", "--wake-every=300s", "--capital=25000"]


def test_a_name_never_picks_among_a_frames_own_symbols(tmp_path: Path) -> None:
    store = windhover.open(tmp_path / "store")
    store.load(pd.concat({"ABC": minute_bars(1, DATES[:1]), "XYZ": minute_bars(2, DATES[:1])}, names=["symbol", "time"]), name="abc")
    assert store.tapes()["events"].tolist() == [780]


def test_errors_have_the_commands_words(store: windhover.Store) -> None:
    with pytest.raises(windhover.BadInput, match=r"^driver: plan\.kestrel: line 2"):
        store.backtest("PLAN broken\n  WHEN spot >", tapes="abc-*")
    with pytest.raises(windhover.BadInput, match="unknown flag --acount"):
        store.backtest(PLAN, tapes="abc-*", acount="margin")
    with pytest.raises(TypeError, match="several as a dict"):
        store.grid([PLAN, PLAN], tapes="abc-*")
    with pytest.raises(ValueError, match="instruments is an empty list"):
        store.backtest(PLAN, tapes="abc-*", instruments=[])
    with pytest.raises(windhover.BadInput, match=r"^ingest: frame1\.parquet"):
        store.load(minute_bars(1, DATES[:1]).assign(high=1), name="bad")


def test_a_grid_has_a_board_and_tables(store: windhover.Store, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    Path("near.kestrel").write_text(PLAN.replace("15:00", "11:00"))
    far = textwrap.indent(PLAN, "    ")
    grid = store.grid({"+far": far}, agents=["plan:near.kestrel"], tapes="abc-*", matrix={"size": range(10, 30, 10)}, fee_share=0)
    assert set(grid.board.query("not baseline")["label"]) == {"+far size=10", "+far size=20", "near size=10", "near size=20"}
    nets = grid.days.query("agent == '+far'").groupby("size")["net"].sum()
    assert nets[20] == pytest.approx(2 * nets[10]) != 0
    assert grid.verdict.splitlines()[0] in grid._repr_html_().replace("&#x27;", "'")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_command_outlives_python(store: windhover.Store, tmp_path: Path, how: signal.Signals) -> None:
    # A folder that nobody answers in keeps the driver waiting for an hour.
    owner = start_python(f"""
import signal, windhover
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    {store!r}.backtest(agent="file:{tmp_path}", tapes="abc-*")
except KeyboardInterrupt:
    print("interrupted", flush=True)
    signal.pause()
""")
    try:
        eventually(lambda: list(tmp_path.glob("*/*.request.json")))
        [driver] = children_of(owner.pid)
        owner.send_signal(how)
        assert owner.stdout.readline() == ("interrupted\n" if how == signal.SIGINT else "")
        eventually(lambda: has_ended(driver))
    finally:
        owner.kill()
        owner.communicate()
