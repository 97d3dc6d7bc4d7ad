"""Measures the CPU time and memory of one whole process."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Usage:
    status: int
    seconds: float
    peak_bytes: int


def measure(
    command: Sequence[str], stdin: str = os.devnull, environment: Mapping[str, str] = os.environ
) -> Usage:
    """What the command prints is dropped."""
    redirects = [
        (os.POSIX_SPAWN_OPEN, 0, stdin, os.O_RDONLY, 0),
        (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
        (os.POSIX_SPAWN_DUP2, 1, 2),
    ]
    process = os.posix_spawnp(command[0], list(command), environment, file_actions=redirects)
    _, status, usage = os.wait4(process, 0)
    seconds = usage.ru_utime + usage.ru_stime
    return Usage(os.waitstatus_to_exitcode(status), seconds, usage.ru_maxrss * 1024)
