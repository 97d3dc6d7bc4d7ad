"""Reads a test's RUN lines without Alight, so that it is not its own judge."""

import re

PREFIX_OPTION = re.compile(r"-check-prefix(?:es)?[= ]+[\"']?([\w,-]+)")


def run_lines(test: str) -> dict[int, str]:
    """Each command with its continuations, by the number of its first line."""
    commands: dict[int, str] = {}
    start = 0
    for number, line in enumerate(test.split("\n"), 1):
        if "RUN:" in line:
            start = start if commands.get(start, "").endswith("\\") else number
            text = line.partition("RUN:")[2].rstrip()
            commands[start] = commands.get(start, "").removesuffix("\\") + text
    return commands


def check_prefixes(call: str) -> list[str]:
    """The prefixes that a FileCheck call enables."""
    return ",".join(PREFIX_OPTION.findall(call) or ["CHECK"]).split(",")
