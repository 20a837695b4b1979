"""Backtests, trading agents and Gymnasium environments on intraday tapes.

This is a client. The engine and all of its rules are in the commands that come with it.
"""

from windhover._commands import BadInput, Error
from windhover._register import register
from windhover.frame import Frame
from windhover.results import Grid, Run
from windhover.store import Store, open
from windhover.turn import Action, Turn, cancel_order, flatten, place_order, schedule_wake, stand_down, supersede, target

__all__ = [
    "Action",
    "BadInput",
    "Error",
    "Frame",
    "Grid",
    "Run",
    "Store",
    "Turn",
    "cancel_order",
    "flatten",
    "open",
    "place_order",
    "schedule_wake",
    "stand_down",
    "supersede",
    "target",
]

register()
