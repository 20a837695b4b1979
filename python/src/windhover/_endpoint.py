"""Lets a function be the agent of an ordinary run, as an HTTP endpoint on this machine."""

import functools
import hashlib
import hmac
import inspect
import json
import marshal
import secrets
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import TCPServer
from typing import Any, TypeAlias

from windhover._commands import Process
from windhover.frame import Frame
from windhover.turn import Answer, Turn, as_json, encode

Decide: TypeAlias = Callable[[Frame], Answer]


def name_of(decide: Decide) -> str:
    code = _unwrapped(decide)
    return str(getattr(code, "__name__", type(code).__name__)).strip("<>")


def _unwrapped(decide: Decide) -> Decide:
    return decide.func if isinstance(decide, functools.partial) else decide


def version_of(decide: Decide) -> str:
    """A hash of the function's own code, or of its class's, so that an edit makes another agent."""
    code = _unwrapped(decide)
    try:
        source = inspect.getsource(code if inspect.isroutine(code) else type(code)).encode()
    except (OSError, TypeError):
        compiled = (code if inspect.isroutine(code) else type(code).__call__).__code__
        source = marshal.dumps((compiled.co_code, compiled.co_consts, compiled.co_names), 2)
    return hashlib.sha256(source).hexdigest()[:16]


class Endpoint(TCPServer):
    """Calls the function on the caller's own thread, so that Ctrl-C and debuggers work in it."""

    timeout = 0.02

    def __init__(self, decide: Decide) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.decide = decide
        # Other users of the machine can reach the port. A query also keeps the address out of the store.
        self.path = "/?" + secrets.token_hex(16)
        self.url = f"http://127.0.0.1:{self.server_address[1]}{self.path}"
        self.fault: BaseException | None = None
        self.asked = False

    def serve(self, driver: Process) -> None:
        """Answers until the driver ends, and raises whatever the function raised."""
        while self.fault is None and driver.popen.poll() is None:
            self.handle_request()
        if self.fault is not None:
            raise self.fault

    def answer(self, request: dict[str, Any]) -> bytes:
        self.asked = True
        resume = getattr(self.decide, "resume", None)
        for past in request.get("history", []) if resume else []:
            turn = Turn(past["turn"]["actions"], past["turn"].get("journal", ""))
            resume(Frame.from_json(past["frame"], past["text"]), turn)  # type: ignore[misc]
        answer = None if request["op"] == "close" else self.decide(Frame.from_json(request["frame"], request["text"]))
        return encode(as_json(answer) | ({} if resume else {"history": False}))


class _Handler(BaseHTTPRequestHandler):
    server: Endpoint
    timeout = 10
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        if not hmac.compare_digest(self.path.encode(), self.server.path.encode()):
            return self.send_error(HTTPStatus.FORBIDDEN)
        try:
            turn = self.server.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        except BaseException as fault:
            # This status stops the run so that it can be resumed. A 500 would be graded as a pass.
            self.server.fault = fault
            return self.send_error(HTTPStatus.FAILED_DEPENDENCY)
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Length", str(len(turn)))
        self.end_headers()
        self.wfile.write(turn)

    def log_message(self, format: str, *args: object) -> None:
        pass
