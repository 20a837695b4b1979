"""Finds and starts the commands, and turns their failures into exceptions."""

import contextlib
import functools
import importlib.metadata
import logging
import os
import shutil
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, cast

log = logging.getLogger("windhover")

_EXIT_BAD_INPUT = 2
_STOP_SECONDS = 25


class Error(Exception):
    """A command failed. The message is the command's own."""


class BadInput(Error, ValueError):
    """The files or settings are at fault, so trying again cannot help."""


def find(command: str) -> str:
    """Looks in WINDHOVER_BIN, then among what the wheel installed, then on the PATH."""
    found = shutil.which(command, path=os.environ.get("WINDHOVER_BIN") or _installed_in())
    if found is None:
        raise Error(f"Windhover's command {command} is not installed; install the wheel, or set WINDHOVER_BIN to the commands' folder")
    return found


@functools.cache
def _installed_in() -> str | None:
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        for file in importlib.metadata.files("windhover") or []:
            if file.stem == "driver" and Path(file.locate()).exists():
                return str(Path(file.locate()).resolve().parent)
    return None


class Process:
    """A running command. It stops when its standard input closes, and so cannot outlive this interpreter."""

    def __init__(self, command: str, args: Sequence[str], stdout: IO[bytes] | int, *, reads_input: bool = False) -> None:
        # In a session of its own it misses the terminal's Ctrl-C, which is for Python to handle.
        self.popen = subprocess.Popen(
            [find(command), *args],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=stdout,
            stderr=subprocess.PIPE,
            env=os.environ | {"WINDHOVER_OWNED": "" if reads_input else "1"},
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.stdin = cast(IO[bytes], self.popen.stdin)
        self._command = command
        self._last_words: list[str] = []
        self._relay = threading.Thread(target=_relay, args=(self.popen.stderr, command, self._last_words), daemon=True)
        self._relay.start()
        self.stop = weakref.finalize(self, _stop, self.popen)
        _running.add(self)

    def failure(self) -> Error | None:
        """Waits for the command, and returns its error if it failed."""
        code = self.popen.wait()
        self._relay.join()
        words = "\n".join(self._last_words)
        if code == _EXIT_BAD_INPUT and words:
            return BadInput(words)
        if code != 0:
            return Error(words or f"{self._command} ended with status {code}")
        if words:
            log.warning("%s", words)
        return None


def _relay(stderr: IO[bytes], command: str, last_words: list[str]) -> None:
    """Logs the command's notices as they come. Its error starts with its name, and is all that follows."""
    with open(stderr.fileno(), encoding="utf-8", errors="replace", closefd=False) as lines, stderr:
        for line in lines:
            if last_words or line.startswith(command + ": "):
                last_words.append(line.rstrip("\n"))
            else:
                log.warning("%s", line.rstrip("\n"))


def _stop(popen: "subprocess.Popen[bytes]") -> None:
    _close_pipes(popen)
    try:
        popen.wait(_STOP_SECONDS)
    except subprocess.TimeoutExpired:
        pass
    finally:
        popen.kill()
        popen.wait()


def _close_pipes(popen: "subprocess.Popen[bytes]") -> None:
    for pipe in (popen.stdin, popen.stdout):
        if pipe is not None:
            pipe.close()


_running: "weakref.WeakSet[Process]" = weakref.WeakSet()


def _disown() -> None:
    """A forked child must let go of its parent's pipes, or the commands would never see them close."""
    for process in _running:
        process.stop.detach()
        _close_pipes(process.popen)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown)


@contextlib.contextmanager
def started(command: str, args: Sequence[str], stdout: IO[bytes]) -> Iterator[Process]:
    """Runs a command to its end. Any exception, Ctrl-C included, first stops it as an interrupt would."""
    process = Process(command, args, stdout)
    try:
        yield process
        if error := process.failure():
            raise error
    finally:
        process.stop()


def output(command: str, args: Sequence[str]) -> bytes:
    with tempfile.TemporaryFile() as stdout:
        with started(command, args, stdout):
            pass
        stdout.seek(0)
        return stdout.read()


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder. Errors name its files without it, since the user has never seen it."""
    with tempfile.TemporaryDirectory(prefix="windhover-") as folder:
        try:
            yield Path(folder)
        except Error as error:
            error.args = (str(error).replace(folder + os.sep, ""),)
            raise
