"""The entry point that launchers such as `llvm-lit` call."""

from __future__ import annotations

import os
import sys

from lit._alight import channel, missing
from lit._alight.host import Host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def main(builtin_params: dict[str, Any] | None = None) -> None:
    """Hand the command line to the runner, and serve it. Returns only if the run succeeds."""
    channel.current.send({"return": {"arguments": sys.argv[1:], "folder": os.getcwd()}})
    if not Host(builtin_params or {}).serve():
        sys.exit(1)


def add_result_category(result_code: Any, label: str) -> None:
    """Give a custom result code its line in the summary."""
    result_code.label = label


def __getattr__(name: str) -> object:
    raise missing.attribute(__name__, name)
