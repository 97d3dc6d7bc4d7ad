"""Suites, tests, results and metrics, as Python-defined formats see them."""

from __future__ import annotations

import json
import os

from lit._alight import missing, release
from lit.BooleanExpression import BooleanExpression

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any, ClassVar

    from lit.TestingConfig import TestingConfig


class ResultCode:
    """A verdict. There is one object for each name, so that `is` compares them."""

    _by_name: ClassVar[dict[str, ResultCode]] = {}

    def __new__(cls, name: str, label: str, isFailure: bool) -> ResultCode:  # noqa: PYI034
        return cls._by_name.setdefault(name, super().__new__(cls))

    def __init__(self, name: str, label: str, isFailure: bool) -> None:
        self.name = name
        self.label = label
        self.isFailure = isFailure

    def __getnewargs__(self) -> tuple[str, str, bool]:
        return self.name, self.label, self.isFailure

    def __repr__(self) -> str:
        return f"ResultCode({self.name!r}, {self.isFailure!r})"

    @classmethod
    def all_codes(cls) -> list[ResultCode]:
        return list(cls._by_name.values())


EXCLUDED = ResultCode("EXCLUDED", "Excluded", False)
SKIPPED = ResultCode("SKIPPED", "Skipped", False)
UNSUPPORTED = ResultCode("UNSUPPORTED", "Unsupported", False)
PASS = ResultCode("PASS", "Passed", False)
FLAKYPASS = ResultCode("FLAKYPASS", "Passed With Retry", False)
FIXED = ResultCode("FIXED", "Passed After Update", False)
XFAIL = ResultCode("XFAIL", "Expectedly Failed", False)
UNRESOLVED = ResultCode("UNRESOLVED", "Unresolved", True)
TIMEOUT = ResultCode("TIMEOUT", "Timed Out", True)
FAIL = ResultCode("FAIL", "Failed", True)
XPASS = ResultCode("XPASS", "Unexpectedly Passed", True)


class MetricValue:
    """A measurement: `format` is for the terminal and `todata` for the JSON report."""

    def __init__(self, value: Any = None) -> None:
        self.value = value

    def format(self) -> str:
        return str(self.value)

    def todata(self) -> Any:
        return self.value


class IntMetricValue(MetricValue):
    pass


class RealMetricValue(MetricValue):
    def format(self) -> str:
        return f"{self.value:.4f}"


class JSONMetricValue(MetricValue):
    def __init__(self, value: Any) -> None:
        super().__init__(value)
        self.format()  # Refuses what JSON cannot hold while the caller is on the stack.

    def format(self) -> str:
        return json.dumps(self.value, indent=2, sort_keys=True)


def toMetricValue(value: Any) -> MetricValue:
    if isinstance(value, MetricValue):
        return value
    if isinstance(value, int):
        return IntMetricValue(value)
    return RealMetricValue(value) if isinstance(value, float) else JSONMetricValue(value)


class Result:
    """What running one test came to."""

    def __init__(
        self,
        code: ResultCode,
        output: str = "",
        elapsed: float | None = None,
        attempts: int = 1,
        max_allowed_attempts: int | None = None,
        test_updater_outputs: Iterable[str | None] = (),
    ) -> None:
        self.code = code
        self.output = output
        self.elapsed = elapsed
        self.attempts = attempts
        self.max_allowed_attempts = max_allowed_attempts
        self.test_updater_outputs = list(test_updater_outputs)
        self.start: float | None = None
        self.pid: int | None = None
        self.metrics: dict[str, MetricValue] = {}
        self.microResults: dict[str, Result] = {}
        # The runner's own record of the script behind this result, with each attempt.
        self.shell_run: int | None = None

    def addMetric(self, name: str, value: MetricValue) -> None:
        _add_once(self.metrics, name, value, MetricValue)

    def addMicroResult(self, name: str, microResult: Result) -> None:
        _add_once(self.microResults, name, microResult, Result)


def _add_once(table: dict[str, Any], name: str, value: object, kind: type) -> None:
    if name in table:
        raise ValueError(f"the result already has a {kind.__name__} named {name!r}")
    if not isinstance(value, kind):
        raise TypeError(f"expected a {kind.__name__}, not {value!r}")
    table[name] = value


class TestSuite:
    """The tests under one top-level configuration."""

    def __init__(
        self,
        name: str,
        source_root: str,
        exec_root: str,
        config: TestingConfig,
        lit_config: object = None,
    ) -> None:
        self.name = name
        self.source_root = source_root
        self.exec_root = exec_root
        self.config = config
        self.test_times = None

    def getSourcePath(self, components: Sequence[str]) -> str:
        return os.path.join(self.source_root, *components)

    def getExecPath(self, components: Sequence[str]) -> str:
        return os.path.join(self.exec_root, *components)


class Test:
    """One test. Its format fills in the three lists of conditions."""

    def __init__(
        self,
        suite: TestSuite,
        path_in_suite: tuple[str, ...],
        config: TestingConfig,
        file_path: str | None = None,
        gtest_json_file: str | None = None,
    ) -> None:
        self.suite = suite
        self.path_in_suite = path_in_suite
        self.config = config
        self.file_path = file_path
        self.gtest_json_file = gtest_json_file
        self.xfails: list[str] = []
        self.requires: list[str] = []
        self.unsupported: list[str] = []
        self.xfail_not = False
        self.exclude_xfail = False
        self.unsupported_not = False
        self.allowed_retries: int = getattr(config, "test_retry_attempts", 0) or 0
        self.result: Result | None = None
        self.previous_failure = False
        self.previous_elapsed = 0.0

    def getFullName(self) -> str:
        return f"{self.suite.config.name} :: {'/'.join(self.path_in_suite)}"

    def getSummaryName(self, printPathRelativeCWD: bool) -> str:
        return os.path.relpath(self.getFilePath()) if printPathRelativeCWD else self.getFullName()

    def getSourcePath(self) -> str:
        return self.suite.getSourcePath(self.path_in_suite)

    def getExecPath(self) -> str:
        return self.suite.getExecPath(self.path_in_suite)

    def getFilePath(self) -> str:
        return self.file_path or self.getSourcePath()

    def setResult(self, result: Result) -> None:
        """Record the result, turning FAIL into XFAIL and PASS into XPASS where expected."""
        try:
            if self.isExpectedToFail():
                result.code = {PASS: XPASS, FAIL: XFAIL}.get(result.code, result.code)
        except ValueError as error:
            result.code, result.output = UNRESOLVED, str(error)
        self.result = result

    def isFailure(self) -> bool:
        assert self.result, "the test has not run"
        return self.result.code.isFailure

    def isExpectedToFail(self) -> bool:
        if self.xfail_not:
            return False
        return "*" in self.xfails or bool(self._holding("XFAIL", self.xfails))

    def getUnsupportedFeatures(self) -> list[str]:
        return [] if self.unsupported_not else self._holding("UNSUPPORTED", self.unsupported)

    def getMissingRequiredFeatures(self) -> list[str]:
        return self.getMissingRequiredFeaturesFromList(self.config.available_features)

    def getMissingRequiredFeaturesFromList(self, features: Iterable[str]) -> list[str]:
        met = _select("REQUIRES", self.requires, list(features), "")
        return [condition for condition in self.requires if condition not in met]

    def isWithinFeatureLimits(self) -> bool:
        """Whether the test can run, and only thanks to `limit_to_features`, if that is set."""
        limits = set(self.config.limit_to_features)
        if not limits:
            return True
        others = set(self.config.available_features) - limits
        needs_one = bool(self.getMissingRequiredFeaturesFromList(others))
        return needs_one and not self.getMissingRequiredFeatures()

    def getUsedFeatures(self) -> set[str]:
        """The names in the conditions of the test's file."""
        from lit.TestRunner import _CONDITION_KEYWORDS, _parseKeywords

        found = _parseKeywords(self.getSourcePath(), require_script=False)
        conditions = {each for keyword in _CONDITION_KEYWORDS for each in found[keyword] or ()}
        tokens = (
            token for each in conditions - {"*"} for token in BooleanExpression.tokenize(each)
        )
        return set(filter(BooleanExpression.isMatchExpression, tokens))

    def _holding(self, keyword: str, conditions: list[str]) -> list[str]:
        triple = release.matched_triple(self.config)
        return _select(keyword, conditions, list(self.config.available_features), triple)


def _select(keyword: str, conditions: list[str], features: list[str], triple: str) -> list[str]:
    # A suite that replaces `evaluate` takes a triple only if its release of lit passes one.
    extra = [triple] if triple else []
    try:
        return [each for each in conditions if BooleanExpression.evaluate(each, features, *extra)]
    except ValueError as error:
        raise ValueError(f"Error in {keyword} list:\n{error}") from None


def __getattr__(name: str) -> object:
    raise missing.attribute(__name__, name)
