"""Describes configurations and results as the plain data that the runner takes."""

from __future__ import annotations

import json
import os
import re
import sys

from lit._alight import release
from lit.BooleanExpression import BooleanExpression
from lit.formats import FileBasedTest, ShTest, TestFormat
from lit.Test import Result, Test, TestSuite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

    from lit.LitConfig import LitConfig
    from lit.TestingConfig import TestingConfig


class PathValue(str):
    """The value of `%s` and its kin, which the runner keeps one word when it expands it."""


_METHODS = [
    (owner, name, method)
    for owner in (TestFormat, FileBasedTest, ShTest, Test, TestSuite, BooleanExpression)
    for name, method in vars(owner).items()
    if callable(method) or isinstance(method, staticmethod)
]


def config(settings: TestingConfig, lit_config: LitConfig) -> dict[str, object]:
    """Everything that the runner needs to know about a folder."""
    group = settings.parallelism_group
    # A subclass runs its own code, but `bisect`, `lint` and `update` read its RUN lines too.
    shell = settings.test_format if isinstance(settings.test_format, ShTest) else None
    described: dict[str, object] = {
        "suffixes": _names(settings.suffixes),
        "excludes": _names(settings.excludes),
        "features": _names(settings.available_features),
        "limit_to_features": _names(settings.limit_to_features),
        "lint_allow": _names(getattr(settings, "lint_allow", ())),
        "output_formats": _output_formats(settings),
        "stable_names": bool(getattr(settings, "stable_names", False)),
        "pipefail": bool(settings.pipefail),
        "unsupported": bool(settings.unsupported),
        "standalone_tests": bool(settings.standalone_tests),
        "timeout": timeout(settings, lit_config),
        "retries": getattr(settings, "test_retry_attempts", 0) or 0,
        "recursion_limit": settings.recursiveExpansionLimit,
        "parallelism_group": None if group is None or callable(group) else str(group),
        "per_test_coverage": bool(lit_config.per_test_coverage),
        "normalizes_slashes": bool(lit_config.params.get("use_normalized_slashes")),
        "triple": release.matched_triple(settings),
        "format": _format(settings),
        "external": bool(getattr(shell, "execute_external", False)),
    }
    try:
        described["environment"] = environment(settings.environment)
        described["preamble"] = [str(line) for line in getattr(shell, "preamble_commands", ())]
        extra = getattr(shell, "extra_substitutions", ())
        described["substitutions"] = substitutions([*extra, *settings.substitutions])
    except (AttributeError, TypeError, ValueError):
        # A value such as None is an error only for the tests that get as far as using it.
        described.update(environment=[], preamble=[], substitutions=[], format="python")
    return described


def _output_formats(settings: TestingConfig) -> object:
    # A suite may use the name for a list of its own.
    formats = getattr(settings, "output_formats", None)
    is_table = isinstance(formats, dict) and all(isinstance(it, dict) for it in formats.values())
    return formats if is_table else {}


def timeout(settings: TestingConfig, lit_config: LitConfig) -> float:
    """A test's limit in seconds, or 0. Before lit 23, suites set it on `lit_config`."""
    if lit_config.forced_timeout is not None:
        return lit_config.forced_timeout
    return settings.maxIndividualTestTime or lit_config.maxIndividualTestTime


def name(test: Test) -> dict[str, object]:
    *folder, leaf = test.path_in_suite or ("",)
    parts = {"suite": str(test.suite.config.name), "folder": "/".join(folder), "leaf": leaf}
    return {"full": test.getFullName(), "parts": parts}


def _names(values: Iterable[object]) -> list[str]:
    return sorted(value for value in values if isinstance(value, str))


def environment(variables: Mapping[Any, Any]) -> list[tuple[object, object]]:
    return [(system_text(name), system_text(value)) for name, value in variables.items()]


def system_text(value: str | bytes | os.PathLike[str]) -> object:
    """Text for the operating system: a string, or a list of bytes if it is not UTF-8."""
    raw = os.fsencode(value)
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return list(raw)


def substitutions(pairs: Iterable[tuple[Any, Any]]) -> list[tuple[str, str, str]]:
    """Each substitution as its pattern, the kind of its value, and the value."""
    return [(_pattern(key), *_value(value)) for key, value in pairs]


def _pattern(key: str | re.Pattern[str]) -> str:
    if isinstance(key, str):
        return key
    letters = {re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s", re.VERBOSE: "x"}
    flags = "".join(letter for flag, letter in letters.items() if key.flags & flag)
    return f"(?{flags}){key.pattern}" if flags else key.pattern


def _value(value: Any) -> tuple[str, str]:
    if type(value) is str and "\\" in value and release.current() <= 19:
        return "captures", _template(value)
    if type(value) is str or isinstance(value, os.PathLike):
        return "literal", os.fspath(value)
    if isinstance(value, PathValue):
        return "path", value
    if not hasattr(value, "replace"):
        raise TypeError(f"the value of a substitution must be a string, not {value!r}")
    # lit doubles a value's backslashes with `replace`. SubstituteCaptures, and the copies of
    # it that suites carry, work by overriding that.
    return "captures", _template(str(value.replace("\\", "\\\\")))


def _template(value: str) -> str:
    """A replacement for `re.sub`, with only its groups and doubled backslashes left to expand."""
    controls = dict(zip("abfnrtv", "\a\b\f\n\r\t\v"))
    return re.sub(r"\\(.)", lambda escape: controls.get(escape[1], escape[0]), value)


def _format(settings: TestingConfig) -> str:
    test_format = settings.test_format
    if test_format is None:
        return "none"
    if callable(settings.parallelism_group) or not _is_plain_sh_test(test_format):
        return "python"
    return "sh_test"


def _is_plain_sh_test(test_format: object) -> bool:
    """Whether running the format would run none of the suite's code, patches included."""
    runner = sys.modules.get("lit.TestRunner")
    return (
        type(test_format) is ShTest
        and not any(callable(value) for value in vars(test_format).values())
        and all(vars(owner).get(name) is method for owner, name, method in _METHODS)
        and not (runner and runner.replaced_names())
    )


def result(outcome: Result) -> dict[str, object]:
    code = outcome.code
    return {
        "code": {"name": code.name, "label": code.label, "is_failure": bool(code.isFailure)},
        "output": str(outcome.output or ""),
        "elapsed": outcome.elapsed,
        "metrics": [
            (str(name), value.format(), _finite(value.todata()))
            for name, value in outcome.metrics.items()
        ],
        "micro_results": [
            (str(name), result(micro)) for name, micro in outcome.microResults.items()
        ],
        "shell_run": getattr(outcome, "shell_run", None),
    }


def _finite(data: object) -> object:
    """`data` with null for each NaN or infinity, which JSON cannot hold."""
    return json.loads(json.dumps(data), parse_constant=lambda _: None)
