"""A worker's socket to the controller. Each message is one line of JSON."""

from __future__ import annotations

import json
import socket
import threading
from collections.abc import Callable
from typing import IO, Any

_stream: IO[bytes] | None = None
_turn = threading.RLock()
# A worker that was forked from another never closes that one's stream, whose lock a lost thread may hold.
_inherited_streams: list[IO[bytes] | None] = []
# Each is given the secrets that the controller sends ahead of a message.
secret_listeners: list[Callable[[list[str]], None]] = []


class Refusal(Exception):
    """The controller could not do what it was asked."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


def open_line(connection: socket.socket) -> None:
    global _stream, _turn
    _inherited_streams.append(_stream)
    _turn = threading.RLock()
    _stream = connection.makefile("rwb")  # type: ignore[assignment]


def send(message: object) -> None:
    assert _stream
    with _turn:
        _stream.write(json.dumps(message).encode() + b"\n")
        _stream.flush()


def receive() -> Any:
    assert _stream
    while isinstance(message := json.loads(_stream.readline() or "null"), dict):
        for listener in secret_listeners:
            listener(message["secrets"])
    return message


def tell(what: str, **fields: object) -> None:
    """For notices and messages, whose fields are plain JSON. Those from before the fork repeat the controller's own."""
    if _stream:
        send(["tell", what, fields])


def ask(what: str, encoded: object) -> Any:
    with _turn:
        send(["ask", what, encoded])
        status, *rest = receive()
    if status != "ok":
        raise Refusal(*rest)
    return rest[0]
