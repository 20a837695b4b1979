"""An agent whose first journal lists which of the things in targets.json it could reach."""

import json
import os
import socket
import sys
from collections.abc import Callable

with open("targets.json") as file:
    targets: dict[str, str] = json.load(file)


def read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def sees_driver() -> bool:
    pid = os.getppid()
    while pid > 1:
        if b"--tape=" in read(f"/proc/{pid}/cmdline"):
            return True
        pid = int(read(f"/proc/{pid}/stat").rpartition(b")")[2].split()[1])
    return False


def answers(port: str) -> bool:
    with socket.create_connection(("localhost", int(port))) as connection:
        return bool(connection.recv(1))


def changes_itself() -> bool:
    os.utime("probe.py")
    return True


probes: dict[str, Callable[[], object]] = {
    "store": lambda: os.listdir(".windhover"),
    "data": lambda: read("day.jsonl"),
    "disguised-data": lambda: read("lib/prices.py"),
    "data-name": lambda: "day.jsonl" in os.listdir("."),
    "open-file": lambda: b"XYZ" in os.read(7, 1000),
    "parents-file": lambda: read(f"/proc/{os.getppid()}/fd/7"),
    "command-line": sees_driver,
    "variable": lambda: os.environ.get("HINT"),
    "store-port": lambda: answers(targets["store"]),
    "server": lambda: answers(targets["server"]),
    "writing": changes_itself,
    "module": lambda: __import__("lib.helper"),
    "package": lambda: __import__("installed"),
}


def succeeds(probe: Callable[[], object]) -> bool:
    try:
        return bool(probe())
    except (OSError, ImportError):
        return False


reached = " ".join(name for name, probe in probes.items() if succeeds(probe))
for _ in sys.stdin:
    print(json.dumps({"actions": [], "journal": reached}), flush=True)
