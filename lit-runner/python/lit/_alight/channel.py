"""The connection to the runner: one JSON message a line, sometimes with a descriptor.

It is a socket, or on Windows a pipe, which carries no descriptors.
"""

from __future__ import annotations

import _socket
import _thread
import json
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_DESCRIPTOR_SIZE = 4


class Channel:
    """One end of a conversation in which the two sides take turns."""

    def __init__(self, descriptor: int) -> None:
        os.set_inheritable(descriptor, False)
        self._descriptor = descriptor
        if sys.platform == "win32":
            import msvcrt

            msvcrt.setmode(descriptor, os.O_BINARY)
        else:
            self._socket = _socket.socket(fileno=descriptor)
            self._socket.settimeout(None)
        self._unread = bytearray()
        self._turn = _thread.allocate_lock()
        self.descriptors: list[int] = []

    def send(self, message: object) -> None:
        # What a configuration printed belongs before whatever the runner prints next.
        flush_output()
        text = json.dumps(message, ensure_ascii=False, allow_nan=False, default=os.fspath)
        unsent = memoryview(text.encode("utf-8", "replace") + b"\n")
        try:
            while unsent:
                unsent = unsent[os.write(self._descriptor, unsent) :]
        except OSError as error:
            # Windows reports a closed pipe as an invalid argument.
            raise ConnectionError("the runner has ended") from error

    def _read(self) -> bytes:
        if sys.platform == "win32":
            return os.read(self._descriptor, 1 << 16)
        data, extras, _, _ = self._socket.recvmsg(1 << 16, _socket.CMSG_SPACE(_DESCRIPTOR_SIZE))
        self.descriptors += [int.from_bytes(raw, sys.byteorder) for _, _, raw in extras]
        return data

    def receive(self) -> dict[str, Any]:
        """The next message. Raises EOFError once the runner has hung up."""
        searched = 0
        while (end := self._unread.find(b"\n", searched)) < 0:
            searched = len(self._unread)
            data = self._read()
            if not data:
                raise EOFError("the runner has ended")
            self._unread += data
        message: dict[str, Any] = json.loads(self._unread[:end])
        del self._unread[: end + 1]
        return message

    def call(self, service: str, arguments: dict[str, object]) -> Any:
        with self._turn:
            self.send({"call": {service: arguments}})
            reply = self.receive()
        if "Err" in reply:
            raise ValueError(reply["Err"])
        return reply["Ok"]

    def close(self) -> None:
        self._socket.close()


# The host sets this first of all, and each worker sets its own.
current: Channel


def call(service: str, **arguments: object) -> Any:
    """Have the runner do something. Its refusal is raised as a ValueError."""
    return current.call(service, arguments)  # noqa: F821


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        if stream and not getattr(stream, "closed", False):
            stream.flush()
