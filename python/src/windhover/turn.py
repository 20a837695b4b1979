"""What an agent answers with. docs/agents.md says what each action does."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from windhover._flags import text

Action: TypeAlias = Mapping[str, object]


@dataclass(frozen=True)
class Turn:
    """All that is decided at one wake. The journal is recorded before the actions."""

    actions: Action | Sequence[Action] = ()
    journal: str = ""


Answer: TypeAlias = Turn | Action | Sequence[Action] | None
"""A turn, one action, several, or None to pass."""


def target(weights: Mapping[str, float] | None = None, /, **more: float) -> Action:
    """Trades each symbol to a signed part of the equity, as in `target(SPY=0.5)`."""
    given = dict(weights if weights is not None else {}) | more
    return {"kind": "target", "weights": {symbol: _weight(symbol, weight) for symbol, weight in given.items()}}


def _weight(symbol: str, weight: object) -> object:
    if isinstance(weight, np.ndarray | np.generic) and weight.size == 1:
        weight = weight.item()
    if isinstance(weight, float) and not math.isfinite(weight):
        raise ValueError(f"the weight of {symbol} is {weight}; give a number, or return None to pass")
    return weight


def place_order(
    side: Literal["buy", "sell", "short"],
    instrument: str,
    qty: float | None = None,
    price: str | float = "market",
    *,
    value: float | None = None,
    strike: float | None = None,
    right: Literal["C", "P"] | None = None,
    dte: int | None = None,
) -> Action:
    """Sends one order, sized by `qty` or by its `value` in dollars. A price is in the plan language, as in "ask+2c"."""
    order = {"side": side, "instrument": instrument, "qty": qty, "value": value, "strike": strike, "right": right, "dte": dte}
    given = {name: text(item) if isinstance(item, float | np.floating) else item for name, item in order.items() if item is not None}
    return {"kind": "placeOrder", "order": given | {"price": text(price)}}


def cancel_order(ref: str) -> Action:
    return {"kind": "cancelOrder", "ref": ref}


def flatten(instrument: str) -> Action:
    return {"kind": "flatten", "instrument": instrument}


def supersede(document: str) -> Action:
    """Replaces the standing document of plans, wakes and views."""
    return {"kind": "supersede", "document": document}


def schedule_wake(at: float | str, reason: str = "") -> Action:
    """Asks for a wake in so many minutes, or at a time such as "10:30"."""
    when = {"kind": "atClockET", "clockET": at} if isinstance(at, str) else {"kind": "inMinutes", "minutes": at}
    return {"kind": "scheduleWake", "at": when, "reason": reason}


def stand_down(reason: str = "") -> Action:
    """Withdraws the standing document. It never sells."""
    return {"kind": "standDown", "reason": reason}


def as_json(answer: Answer) -> dict[str, object]:
    match answer:
        case None:
            return {"actions": []}
        case Turn():
            return as_json(answer.actions) | {"journal": answer.journal}
        case Mapping() if "kind" in answer:
            return {"actions": [answer]}
        case Mapping() if "actions" in answer or "journal" in answer:
            return dict(answer)
        case [*actions] if all(isinstance(action, Mapping) for action in actions):
            return {"actions": actions}
    raise TypeError(f"{answer!r} is not a turn; return an action such as windhover.target(SPY=0.5), a list of them, a Turn or None")


def encode(value: object) -> bytes:
    return json.dumps(value, allow_nan=False, default=_plain).encode()


def _plain(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"a turn cannot hold {value!r}")
