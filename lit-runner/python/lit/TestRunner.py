"""The steps of running a test made of RUN lines, for formats that rearrange them.

The work of each step is the runner's: there is one parser and one shell.
"""

from __future__ import annotations

import os
import re
import sys

from lit._alight import channel, describe, missing, release, shell
from lit._alight.keywords import (
    CommandDirective,
    ExpandableScriptDirective,
    IntegratedTestKeywordParser,
    ParserKind,
    SubstDirective,
    buildPdbgCommand,
)
from lit._alight.shell import ScriptFatal
from lit.Test import EXCLUDED, PASS, UNRESOLVED, UNSUPPORTED, Result, Test

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from typing import Any

    from lit.LitConfig import LitConfig

    Script = list[str | ExpandableScriptDirective]

__all__ = [
    "CommandDirective",
    "IntegratedTestKeywordParser",
    "ParserKind",
    "ScriptFatal",
    "SubstDirective",
    "applySubstitutions",
    "buildPdbgCommand",
    "executeScript",
    "executeScriptInternal",
    "executeShTest",
    "getDefaultSubstitutions",
    "getTempPaths",
    "parseIntegratedTestScript",
    "parseIntegratedTestScriptCommands",
]

kIsWindows = sys.platform == "win32"
kPdbgRegex = shell.LABELLED_COMMAND

_STANDARD_KEYWORDS = ["RUN:", "DEFINE:", "REDEFINE:", "END.", "ALLOW_RETRIES:"]
_CONDITION_KEYWORDS = ["XFAIL:", "REQUIRES:", "UNSUPPORTED:"]


def getTempPaths(test: Test) -> tuple[str, str]:
    """The folder `%T`, and `%t` without its suffix."""
    folder, name = os.path.split(test.getExecPath())
    output: str = channel.call("writable", path=os.path.join(folder, "Output"))
    return output, os.path.join(output, name)


def getDefaultSubstitutions(
    test: Test, tmpDir: str, tmpBase: str, normalize_slashes: bool = False
) -> list[tuple[str, Any]]:
    """The configuration's substitutions, then `%s` and its kin."""
    paths = channel.call(
        "paths",
        source=test.getSourcePath(),
        folder=tmpDir,
        base=tmpBase,
        has_slashes=bool(normalize_slashes),
    )
    return [*test.config.substitutions, *((key, describe.PathValue(path)) for key, path in paths)]


def applySubstitutions(
    script: Iterable[str | ExpandableScriptDirective],
    substitutions: Iterable[tuple[Any, Any]],
    conditions: Iterable[str] = (),
    recursion_limit: int | None = None,
) -> list[str]:
    """The script's commands, expanded. `conditions` are the features that `%if` sees."""
    commands: list[str] = channel.call(
        "expand",
        steps=[_describe_step(step) for step in script],
        substitutions=describe.substitutions(substitutions),
        features=list(conditions),
        recursion_limit=recursion_limit,
    )
    return commands


def _describe_step(step: str | ExpandableScriptDirective) -> tuple[str, int, int, str]:
    if isinstance(step, str):
        return "RUN:", 0, 0, step
    keyword = "RUN:"
    if isinstance(step, SubstDirective):
        keyword = "DEFINE:" if step.new_subst else "REDEFINE:"
    return keyword, step.start_line_number, step.end_line_number, step.text


def _make_step(keyword: str, first: int, last: int, text: str) -> str | ExpandableScriptDirective:
    if keyword != "RUN:":
        return SubstDirective(first, last, keyword, keyword == "DEFINE:", text)
    command = buildPdbgCommand(f"RUN: at line {first}", text)
    # In lit 15 a script is a list of strings.
    return command if release.current() <= 15 else CommandDirective(first, last, keyword, command)


def parseIntegratedTestScriptCommands(
    source_path: str, keywords: Iterable[str]
) -> Iterator[tuple[int, str, str]]:
    """For each line that has a keyword: its number, the keyword and the rest of it."""
    pattern = re.compile(b"|".join(re.escape(keyword.encode()) for keyword in keywords))
    with open(source_path, "rb") as source:
        for number, line in enumerate(source, start=1):
            found = pattern.search(line)
            if found:
                yield number, found[0].decode(), line[found.end() :].decode().rstrip("\r\n")


def _parseKeywords(
    sourcepath: str,
    additional_parsers: Iterable[IntegratedTestKeywordParser] = (),
    require_script: bool = True,
) -> dict[str, Any]:
    """The value of every keyword, standard or additional."""
    standard = _STANDARD_KEYWORDS + _CONDITION_KEYWORDS
    parsers: dict[str, IntegratedTestKeywordParser] = {}
    for parser in additional_parsers:
        if parser.keyword in standard or parser.keyword in parsers:
            raise ValueError(f"Parser for keyword '{parser.keyword}' already exists")
        parsers[parser.keyword] = parser
    # The runner gets the standard lines only, since `MY_RUN:` would look like RUN to it.
    lines: list[str] = []
    for number, keyword, rest in parseIntegratedTestScriptCommands(
        sourcepath, [*standard, *parsers]
    ):
        if keyword in parsers:
            parsers[keyword].parseLine(number, rest)
        elif keyword == "END." and not rest.strip():
            break
        else:
            lines += [""] * (number - len(lines) - 1) + [keyword + rest]
    parsed = channel.call("parse", path=sourcepath, text="\n".join(lines))
    if require_script and not any(step[0] == "RUN:" for step in parsed["steps"]):
        raise ValueError(f"{sourcepath}: Test has no 'RUN:' line")
    script = [_make_step(*step) for step in parsed["steps"]]
    return {
        **dict.fromkeys(["RUN:", "DEFINE:", "REDEFINE:"], script),
        **{keyword: found or None for keyword, found in zip(_CONDITION_KEYWORDS, parsed["lists"])},
        "ALLOW_RETRIES:": None if parsed["retries"] is None else [parsed["retries"]],
        **{keyword: parser.getValue() for keyword, parser in parsers.items()},
    }


def parseIntegratedTestScript(
    test: Test,
    additional_parsers: Iterable[IntegratedTestKeywordParser] = (),
    require_script: bool = True,
) -> Script | Result:
    """The test's script, or its result if it is not to run. Its conditions are put in `test`."""
    try:
        found = _parseKeywords(test.getSourcePath(), additional_parsers, require_script)
    except ValueError as error:
        return Result(UNRESOLVED, str(error))
    test.xfails += found["XFAIL:"] or []
    test.requires += found["REQUIRES:"] or []
    test.unsupported += found["UNSUPPORTED:"] or []
    (test.allowed_retries,) = found["ALLOW_RETRIES:"] or [test.allowed_retries]
    if test.exclude_xfail and test.isExpectedToFail():
        return Result(EXCLUDED, "excluding XFAIL tests")
    # A suite may override how a test judges its conditions, so the runner gets only the outcomes.
    reason = channel.call(
        "unsupported",
        missing=list(test.getMissingRequiredFeatures()),
        present=list(test.getUnsupportedFeatures()),
        limits=[] if test.isWithinFeatureLimits() else sorted(test.config.limit_to_features),
    )
    script: Script = found["RUN:"]
    return Result(UNSUPPORTED, reason) if reason else script


def executeScriptInternal(
    test: Test,
    litConfig: LitConfig,
    tmpBase: str,
    commands: Sequence[str],
    cwd: str | None,
    debug: bool = True,
) -> tuple[Any, ...]:
    """Run expanded commands once in lit's shell: output, errors, status and timeout message.

    With `debug`, the output is the log of the commands and all that they printed.
    """
    return shell.run_once(shell.job(test, litConfig, False, commands, tmpBase, cwd), debug)


def executeScript(
    test: Test, litConfig: LitConfig, tmpBase: str, commands: Sequence[str], cwd: str | None
) -> tuple[Any, ...]:
    """Like `executeScriptInternal`, in bash. With no `cwd`, it runs in the current folder."""
    return shell.run_once(shell.job(test, litConfig, True, commands, tmpBase, cwd), False)


def _runShTest(
    test: Test, litConfig: LitConfig, useExternalSh: bool, script: Sequence[str], tmpBase: str
) -> Result:
    """Run expanded commands, with the test's retries, and judge them."""
    for name in replaced_names() - _REPLACEABLE:
        raise NotImplementedError(
            f"the suite replaces lit.TestRunner.{name}, a private part of lit that Alight's shell "
            "does not call"
        )
    folder = os.path.dirname(test.getExecPath())
    job = shell.job(test, litConfig, useExternalSh, script, tmpBase, folder)
    return shell.judge(job, test.allowed_retries)


def executeShTest(
    test: Test,
    litConfig: LitConfig,
    useExternalSh: bool,
    extra_substitutions: Iterable[tuple[str, Any]] = (),
    preamble_commands: Iterable[str] = (),
) -> Result:
    """All the steps, as ShTest takes them."""
    if test.config.unsupported:
        return Result(UNSUPPORTED, "Test is unsupported")
    preamble = [buildPdbgCommand("preamble command line", line) for line in preamble_commands]
    steps = parseIntegratedTestScript(test, require_script=not preamble)
    if isinstance(steps, Result):
        return steps
    if litConfig.noExecute:
        return Result(PASS)
    folder, base = getTempPaths(test)
    has_slashes = useExternalSh or litConfig.params.get("use_normalized_slashes", False)
    defaults = getDefaultSubstitutions(test, folder, base, normalize_slashes=has_slashes)
    commands = applySubstitutions(
        [*preamble, *steps],
        [*extra_substitutions, *defaults],
        dict.fromkeys(test.config.available_features, True),
        recursion_limit=test.config.recursiveExpansionLimit,
    )
    return _runShTest(test, litConfig, useExternalSh, commands, base)


def replaced_names() -> set[str]:
    """What a suite has assigned in this module, to change how every ShTest runs."""
    now = vars(sys.modules[__name__]).items()
    changed = {name for name, value in now if _ORIGINALS.get(name) is not value}
    return {name for name in changed if not name.startswith("__")} - {"_ORIGINALS"}


def __getattr__(name: str) -> object:
    raise missing.attribute(__name__, name)


# The steps that are called through this module, where a replacement takes effect.
_REPLACEABLE = {
    "_parseKeywords",
    "_runShTest",
    "applySubstitutions",
    "buildPdbgCommand",
    "executeShTest",
    "getDefaultSubstitutions",
    "getTempPaths",
    "parseIntegratedTestScript",
    "parseIntegratedTestScriptCommands",
}
_ORIGINALS: dict[str, object] = dict(globals())
