"""Runs one test of a Python-defined format, in a process of its own."""

from __future__ import annotations

import os
import time

import lit.TestRunner  # noqa: F401  (loaded once in the host, not once in each fork)
from lit._alight import describe, errors
from lit.formats.googletest import case_results
from lit.Test import UNRESOLVED, Result, Test

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from lit.LitConfig import LitConfig


def run(
    test: Test, lit_config: LitConfig, overrides: dict[str, Any], variables: list[tuple[str, str]]
) -> dict[str, object]:
    """The test's final result, with XFAIL applied. `overrides` come from the command line."""
    os.environ.update(variables)
    test.config.environment.update(variables)
    if overrides["xfail"]:
        test.xfails.append("*")
    if overrides["unsupported"]:
        test.unsupported.append("true")
    test.xfail_not = overrides["xfail"] is False
    test.exclude_xfail = overrides["exclude_xfail"]
    test.unsupported_not = overrides["unsupported"] is False
    # Formats look for the limit in either place, by the release that they were written for.
    limit = describe.timeout(test.config, lit_config)
    test.config.maxIndividualTestTime = lit_config.forced_timeout = limit
    try:
        test.setResult(_execute(test, lit_config))
        return _report(test)
    except BaseException as error:  # noqa: BLE001
        text = f"Exception during script execution:\n{errors.traceback_text(error)}\n"
        return {"result": describe.result(Result(UNRESOLVED, text)), "cases": None}


def _execute(test: Test, lit_config: LitConfig) -> Result:
    start = time.time()
    returned = test.config.test_format.execute(test, lit_config)
    result = Result(*returned) if isinstance(returned, tuple) else returned
    if not isinstance(result, Result):
        raise TypeError(f"execute() must return a Result or a (code, output) pair: {returned!r}")
    result.start = start
    result.elapsed = time.time() - start
    return result


def _report(test: Test) -> dict[str, object]:
    assert test.result
    cases = case_results(test)
    return {
        "result": describe.result(test.result),
        "cases": cases
        and [
            (describe.name(case), "/".join(case.path_in_suite), describe.result(result))
            for case, result in cases
        ],
    }
