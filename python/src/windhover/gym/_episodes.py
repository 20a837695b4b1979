"""Speaks to `driver step` or `agentworker step`. docs/stepping.md lays out the messages."""

import json
import os
import struct
import subprocess
from collections.abc import Mapping, Sequence
from io import FileIO
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from windhover import _flags
from windhover._commands import BadInput, Error, Process
from windhover._flags import Setting
from windhover.gym import _eager
from windhover.results import Run, warned_of
from windhover.store import Store

VERSION = 1
HEADER = struct.Struct("<Ic")
ACT, WAIT = -1, -2
WEIGHTS, TEXTS, KEEP = b"W", b"T", b"K"
_ERRORS = {b"B": BadInput, b"F": Error}


class Batch(NamedTuple):
    """What one step gives, with a row for each environment."""

    rewards: NDArray[np.float64]
    equity: NDArray[np.float64]
    numbers: NDArray[np.float32]
    ended: NDArray[np.bool_]
    documents: list[Any]


class Episodes:
    """One command, which steps any number of episodes."""

    def __init__(self, command: str, store: Store | str | os.PathLike[str] | None, envs: int, flags: Mapping[str, Setting]) -> None:
        self.store = store if isinstance(store, Store) else Store(store)
        self.envs = envs
        self._command, self._args = command, ["step", *self.store.flags, *_flags.flags({**flags, "envs": envs})]
        self._greeting = self._start()
        self.symbols: list[str] = self._greeting["symbols"]
        self.columns: list[str] = self._greeting["columns"]
        self.margin: bool = self._greeting["margin"]
        self.starts: list[str] = self._greeting["dates"][: len(self._greeting["dates"]) - self._greeting["span"] + 1]

    def _start(self) -> dict[str, Any]:
        self._process = Process(self._command, self._args, subprocess.PIPE, reads_input=True)
        self._write, self._read_into = self._process.stdin.write, _eager.reader(cast(FileIO, self._process.popen.stdout))
        self._reply_size = HEADER.size
        greeting: dict[str, Any] = json.loads(self.exchange(b"")[HEADER.size :])
        if greeting["version"] != VERSION:
            self.close()
            raise Error(f"{self._command} is of another release than this package; install both from one wheel")
        return greeting

    def revive(self) -> None:
        """Starts the command again if it has stopped, as it does at Ctrl-C, or if it is that of a forked parent."""
        if not self._process.stop.alive and self._start() != self._greeting:
            self.close()
            raise Error("the store's tapes have changed since this environment was made; make it again")

    def close(self) -> None:
        self._process.stop()

    def exchange(self, request: bytes) -> bytearray:
        """Returns the reply with its header."""
        try:
            sent = self._write(request) if request else 0
            while sent < len(request):
                sent += self._write(request[sent:])
            # A reply is most often as long as the last, and then takes one read.
            reply = bytearray(self._reply_size)
            got = self._read_into(reply)
            if got != len(reply) or HEADER.unpack_from(reply)[0] != got - HEADER.size:
                reply = self._read_rest(reply[:got])
        except BaseException as error:
            # Half of an exchange cannot be taken up again.
            stopped = not self._process.stop.alive
            self.close()
            if stopped:
                raise Error("the environment was closed or interrupted; reset it") from None
            if not isinstance(error, EOFError | OSError):
                raise
            raise self._process.failure() or Error(f"{self._command} has ended; reset the environment") from None
        if reply[4] in b"BF":
            raise _ERRORS[bytes(reply[4:5])](reply[HEADER.size :].decode(errors="replace"))
        return reply

    def _read_rest(self, start: bytearray) -> bytearray:
        start = self._extend(start, HEADER.size)
        self._reply_size = HEADER.size + HEADER.unpack_from(start)[0]
        return self._extend(start, self._reply_size)

    def _extend(self, start: bytearray, size: int) -> bytearray:
        whole, got = start + bytes(max(0, size - len(start))), len(start)
        while got < size:
            more = self._read_into(memoryview(whole)[got:])
            if not more:
                raise EOFError
            got += more
        return whole

    def step(self, commands: NDArray[np.int32], actions: NDArray[np.float64] | Sequence[str] | None = None) -> Batch:
        """A command is ACT, WAIT, or the index of the start of a new episode."""
        if actions is None:
            actions = np.zeros((self.envs, len(self.symbols)))
        kind, body = (WEIGHTS, actions.tobytes()) if isinstance(actions, np.ndarray) else (TEXTS, json.dumps(actions).encode())
        reply = self.exchange(HEADER.pack(commands.nbytes + len(body), kind) + commands.tobytes() + body)
        envs, width = self.envs, len(self.columns)
        # Slicing the header off aligns the arrays.
        reply = reply[HEADER.size :]
        flags = (16 + 4 * width) * envs
        return Batch(
            np.frombuffer(reply, "<f8", envs),
            np.frombuffer(reply, "<f8", envs, 8 * envs),
            np.frombuffer(reply, "<f4", envs * width, 16 * envs).reshape(envs, width),
            np.frombuffer(reply, np.bool_, envs, flags),
            [json.loads(line) for line in reply[flags + envs :].splitlines()],
        )

    def choose(self, random: np.random.Generator, count: int, start: Setting = None) -> NDArray[np.int32]:
        """Returns the starts of some episodes: those of the dates that are given, or else any."""
        if start is None:
            return random.integers(len(self.starts), size=count, dtype=np.int32)
        dates = [_flags.text(date) for date in _flags.items(start)]
        if len(dates) not in (1, count):
            raise BadInput(f"{len(dates)} starts were given for {count} environments; give one for all, or one for each")
        for date in dates:
            if date not in self.starts:
                raise BadInput(f"no episode starts on {date}; `starts` lists those from {self.starts[0]} to {self.starts[-1]}")
        return np.resize(np.array([self.starts.index(date) for date in dates], np.int32), count)

    def keep(self, env: int, name: str | None) -> Run:
        body = json.dumps({"env": int(env), "name": name or ""}).encode()
        kept = json.loads(self.exchange(HEADER.pack(len(body), KEEP) + body)[HEADER.size :])
        return warned_of(self.store[kept["name"]])
