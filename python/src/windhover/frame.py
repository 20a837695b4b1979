"""A frame as typed objects. docs/frames.md describes the fields, which here are in snake case.

Prices and amounts are floats. What is unknown is None, or NaN in an array, and never zero.
"""

import dataclasses
import functools
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Candles:
    """Closed candles as columns, oldest first."""

    open: Floats
    high: Floats
    low: Floats
    close: Floats
    volume: Floats

    def __len__(self) -> int:
        return len(self.close)


@dataclass(frozen=True, eq=False)
class IntradayCandles(Candles):
    clock_et: NDArray[np.str_]


@dataclass(frozen=True, eq=False)
class DailyCandles(Candles):
    sessions_ago: NDArray[np.int64]


@dataclass(frozen=True)
class Levels:
    spot: float | None
    bid: float | None
    ask: float | None
    open: float | None
    hod: float | None
    lod: float | None
    vwap: float | None
    prior_close: float | None
    volume: float | None


@dataclass(frozen=True)
class Greeks:
    iv: float
    delta: float
    gamma: float
    theta: float
    vega: float


@dataclass(frozen=True)
class OptionQuote:
    bid: float | None
    ask: float | None
    fair: float | None
    greeks: Greeks | None


@dataclass(frozen=True)
class ChainRow:
    strike: float
    call: OptionQuote | None
    put: OptionQuote | None


@dataclass(frozen=True)
class Chain:
    root: str
    dte: int
    expiries: Sequence[int]
    rows: Sequence[ChainRow]


@dataclass(frozen=True)
class Volatility:
    realized: float | None
    implied: float | None
    expected_move: float | None


@dataclass(frozen=True)
class Market:
    symbol: str
    kind: str
    tradable: bool
    shortable: bool
    levels: Levels
    tape: IntradayCandles
    """The latest one-minute candles."""
    earlier: IntradayCandles
    """From the open to the start of `tape`, in candles of `earlier_minutes`."""
    earlier_minutes: int
    daily: DailyCandles
    """The last sessions that are on file."""
    chain: Chain | None
    volatility: Volatility | None


@dataclass(frozen=True)
class Contract:
    instrument: str
    strike: float | None
    right: str | None
    dte: int | None


@dataclass(frozen=True)
class Position(Contract):
    plan: str
    qty: float
    basis: float
    mark: float | None
    pnl: float | None
    greeks: Greeks | None


@dataclass(frozen=True)
class RestingOrder(Contract):
    ref: str
    plan: str
    role: str
    side: str
    qty: float
    price: float | None
    cancelling: bool


@dataclass(frozen=True)
class Fill(Contract):
    clock_et: str
    plan: str
    side: str
    qty: float
    price: float


@dataclass(frozen=True)
class Budget:
    r: float
    equity: float
    left: float
    day_net: float
    halted: bool


@dataclass(frozen=True)
class PlanStatus:
    name: str
    state: str
    reason: str


@dataclass(frozen=True)
class Notice:
    clock_et: str
    kind: str
    code: str
    plan: str
    detail: str
    count: int


@dataclass(frozen=True)
class Kernel:
    """The agent's own book. Its fills and notices are those since the last frame."""

    positions: Sequence[Position]
    resting: Sequence[RestingOrder]
    budget: Budget
    plans: Sequence[PlanStatus]
    fills: Sequence[Fill]
    notices: Sequence[Notice]
    omitted: int


@dataclass(frozen=True)
class Deadline:
    minutes_to_close: int | None
    minutes_to_next_wake: int | None


@dataclass(frozen=True)
class News:
    clock_et: str
    symbol: str
    text: str


@dataclass(frozen=True)
class Signal:
    name: str
    symbol: str
    value: float | None
    clock_et: str


@dataclass(frozen=True)
class Frame:
    """All that an agent knows at one wake. At a briefing, whose `wake_source` is "open", today has no prices yet."""

    key: str
    wake_source: str
    wake_reason: str
    wake_index: int
    session_ordinal: int
    clock_et: str
    since_open_ms: int
    elapsed_ms: int
    deadline: Deadline
    kernel: Kernel
    markets: Sequence[Market]
    fills: Sequence[Fill]
    news: Sequence[News]
    signals: Sequence[Signal]
    raw: Mapping[str, Any] = field(repr=False)
    """The frame's JSON, which has every field, and exact decimals."""
    text: str = field(repr=False)
    """The frame as a model would read it. It is empty in an environment."""

    @staticmethod
    def from_json(raw: Mapping[str, Any], text: str = "") -> "Frame":
        frame: Frame = _reader(Frame)({**raw, "raw": raw, "text": text})
        return frame

    def __getitem__(self, symbol: str) -> Market:
        for market in self.markets:
            if market.symbol == symbol:
                return market
        raise KeyError(f"the frame has no market {symbol}, only {[market.symbol for market in self.markets]}")

    def __contains__(self, symbol: str) -> bool:
        return any(market.symbol == symbol for market in self.markets)

    def position(self, symbol: str) -> float:
        """The signed quantity of a share, a coin or a future that all plans hold together."""
        return sum(held.qty for held in self.kernel.positions if held.instrument == symbol and held.right is None)


def json_name(name: str) -> str:
    if name == "prior_close":
        return name
    first, *rest = name.split("_")
    return first + "".join("ET" if word == "et" else word.title() for word in rest)


@functools.cache
def _reader(kind: Any) -> Callable[[Any], Any]:
    """Returns what makes a value of a type from its JSON. That leaves out what is zero, and writes decimals as text."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        read = _reader(arguments[0])
        return lambda value: None if value is None else read(value)
    if origin is Sequence:
        read = _reader(arguments[0])
        return lambda values: tuple(map(read, values or ()))
    if origin is Mapping:
        return lambda value: value
    if issubclass(kind, Candles):
        return functools.partial(_columns, kind, [(json_name(each.name), _element(each.type)) for each in dataclasses.fields(kind)])
    if dataclasses.is_dataclass(kind):
        build = typing.cast(Callable[..., object], kind)
        parts = [(json_name(name), _reader(part)) for name, part in typing.get_type_hints(kind).items()]
        return lambda value: build(*[read(value.get(name)) for name, read in parts])
    return lambda value: kind() if value is None else kind(value)


def _element(array: Any) -> Any:
    return {NDArray[np.str_]: np.str_, NDArray[np.int64]: np.int64, Floats: np.float64}[array]


def _columns(kind: type[Candles], columns: Sequence[tuple[str, Any]], rows: Sequence[Mapping[str, Any]] | None) -> Candles:
    return kind(*[np.array([row.get(name) for row in rows or ()], dtype=element) for name, element in columns])
