"""Has the runner execute a format's commands, within its limits on time, output and processes."""

from __future__ import annotations

import os
import re
import sys

from lit._alight import channel, describe
from lit.Test import Result, ResultCode, Test

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence
    from typing import Any

    from lit.LitConfig import LitConfig

LABELLED_COMMAND = r"""%dbg\(([^)'"]*)\)([\s\S]*)"""

# How much of a stream is kept when the format reads it, and not a person.
_KEPT_FOR_FORMATS = 64 << 20


class ScriptFatal(Exception):
    """The script cannot run at all, so there is no use in trying it again."""


class Outcome(tuple):  # type: ignore[type-arg]  # Python 3.8 cannot subscript a base class.
    """Output, errors, status and timeout message; lit 22 added a fifth part, an updater's note."""

    def __iter__(self) -> Iterator[Any]:
        # Formats unpack this, and nothing else says which length they were written for.
        import opcode

        caller = sys._getframe(1)
        instruction = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        wants_five = instruction == bytes([opcode.opmap["UNPACK_SEQUENCE"], 5])
        return iter((*self[:], None) if wants_five else self[:])


def _place(
    test: Test, environment: Mapping[str, str], base: str, cwd: str | None
) -> dict[str, object]:
    return {
        "name": describe.name(test),
        "path": "/".join(test.path_in_suite),
        "source_root": test.suite.source_root,
        "cwd": os.path.abspath(cwd or os.curdir),
        "output_base": os.path.abspath(base),
        "environment": describe.environment(environment),
        "substitutions": describe.substitutions(
            pair for pair in test.config.substitutions if isinstance(pair[1], str)
        ),
    }


def job(
    test: Test,
    lit_config: LitConfig,
    external: bool,
    commands: Sequence[str],
    base: str,
    cwd: str | None,
) -> dict[str, object]:
    if not commands:
        raise ValueError("the format gave the shell no commands to run")
    return {
        "place": _place(test, test.config.environment, base, cwd),
        "commands": [_split_label(command) for command in commands],
        "external": bool(external),
        "pipefail": bool(test.config.pipefail),
        "timeout": describe.timeout(test.config, lit_config),
        "per_test_coverage": bool(lit_config.per_test_coverage),
    }


def _split_label(command: str) -> tuple[str, str]:
    labelled = re.fullmatch(LABELLED_COMMAND, command)
    return (labelled[1], labelled[2].strip()) if labelled else ("command line", command.strip())


def judge(job: dict[str, object], retries: int) -> Result:
    judged = channel.call("judge", job=job, retries=retries)
    code = next(code for code in ResultCode.all_codes() if code.name == judged["code"])
    result = Result(code, judged["output"], None, judged["attempts"], retries + 1)
    result.shell_run = judged["id"]
    return result


def run_once(job: dict[str, object], as_log: bool) -> Outcome:
    try:
        ran = channel.call("run_script", job=job, kept=None if as_log else _KEPT_FOR_FORMATS)
    except ValueError as error:
        raise ScriptFatal(f"{error}\n") from None
    late = f"Reached timeout of {job['timeout']:g} seconds" if ran["timed_out"] else None
    out, err = (ran[stream].replace(os.linesep, "\n") for stream in ("out", "err"))
    return Outcome((out, err, ran["status"], late))


def run_program(
    test: Test, command: Sequence[str], environment: Mapping[str, str], kept: int | None = None
) -> tuple[str, int, bool]:
    """A program's output mixed with its errors, its status, and whether its time ran out."""
    # One flat name, as a shard's path goes on below its program, which is no folder.
    name = "-".join(test.path_in_suite).replace("/", "-")
    base = channel.call("writable", path=os.path.join(test.suite.exec_root, "Output", name))
    ran = channel.call(
        "run_program",
        place=_place(test, environment, base, None),
        command=list(command),
        timeout=test.config.maxIndividualTestTime,
        kept=kept,
    )
    return ran["out"].replace(os.linesep, "\n"), ran["status"], ran["timed_out"]
