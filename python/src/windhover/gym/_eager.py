"""Polls a pipe for a moment before blocking on it, since waking a process takes longer than a step."""

import select
from collections.abc import Callable
from io import FileIO
from time import perf_counter
from typing import TypeAlias

ReadInto: TypeAlias = Callable[[bytearray | memoryview], int | None]

_PATIENCE_SECONDS = 50e-6
_LONGEST_REST = 256


def reader(pipe: FileIO) -> ReadInto:
    """Where polling is in vain, because the command is slow or shares the core, it polls ever more seldom."""
    if not hasattr(select, "poll"):
        return pipe.readinto
    waiting = select.poll()
    waiting.register(pipe, select.POLLIN)
    rest = pause = 0

    def read_into(buffer: bytearray | memoryview) -> int | None:
        nonlocal rest, pause
        if rest:
            rest -= 1
            return pipe.readinto(buffer)
        deadline = perf_counter() + _PATIENCE_SECONDS
        while not waiting.poll(0):
            if perf_counter() > deadline:
                rest = pause = min(2 * pause + 1, _LONGEST_REST)
                break
        else:
            pause = 0
        return pipe.readinto(buffer)

    return read_into
