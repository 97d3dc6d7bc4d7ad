"""GoogleTest programs. Each is run as shards, which are reported as the cases that they ran."""

from __future__ import annotations

import json
import os
import sys

import lit.util
from lit.formats.base import TestFormat
from lit.Test import FAIL, PASS, SKIPPED, TIMEOUT, UNRESOLVED, XFAIL, Result, Test, TestSuite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    from lit.LitConfig import LitConfig
    from lit.Test import ResultCode
    from lit.TestingConfig import TestingConfig

_LARGEST_SHARD = 512
# Not the number of cores, as machines that share a run must all find the same tests.
_FEWEST_SHARDS = 16
_KEPT_OUTPUT = 1 << 20
_NOT_LISTED = "failed_to_discover_tests_from_gtest"


class GoogleTest(TestFormat):
    def __init__(
        self,
        test_sub_dirs: str,
        test_suffix: str,
        run_under: str | Sequence[str] = (),
        test_prefix: str | None = None,
    ) -> None:
        self.test_sub_dirs = str(test_sub_dirs).split(";")
        ending = ".exe" if sys.platform in ("win32", "cygwin") else ""
        self.test_suffixes = {f"{test_suffix}{ending}", f"{test_suffix}.py"}
        self.test_prefixes = {test_prefix} if test_prefix else None
        self.run_under = run_under
        self.seen_executables: set[str] = set()

    def prepareCmd(self, cmd: list[str]) -> list[str]:
        import shlex

        wrapper = shlex.split(self.run_under) if isinstance(self.run_under, str) else self.run_under
        interpreter = [sys.executable] if cmd[0].endswith(".py") else []
        return [*(wrapper or ()), *interpreter, *cmd]

    def get_num_tests(
        self, path: str, litConfig: LitConfig, localConfig: TestingConfig
    ) -> int | None:
        """How many cases a program has, or None if it will not say."""
        from lit._alight import describe

        command = self.prepareCmd([path, "--gtest_list_tests", "--gtest_filter=-*DISABLED_*"])
        limit = describe.timeout(localConfig, litConfig)
        try:
            out, _, status = lit.util.executeCommand(
                command, env=localConfig.environment, timeout=limit
            )
        except (OSError, lit.util.ExecuteCommandTimeoutException) as error:
            problem = str(error)
        else:
            if status == 0:
                return sum(line.startswith("  ") for line in out.splitlines())
            problem = f"it exited with status {status}. Process output: {out}"
        litConfig.warning(f"unable to discover google-tests in {path!r}: {problem}")
        return None

    def getTestsInDirectory(
        self,
        testSuite: TestSuite,
        path_in_suite: tuple[str, ...],
        litConfig: LitConfig,
        localConfig: TestingConfig,
    ) -> Iterator[Test]:
        for sub_dir in self.test_sub_dirs:
            folder = testSuite.getSourcePath((*path_in_suite, sub_dir))
            if not os.path.isdir(folder):
                continue
            for name in lit.util.listdir_files(folder, self.test_suffixes, (), self.test_prefixes):
                program = os.path.join(folder, name)
                if program in self.seen_executables:
                    litConfig.warning(
                        f"Skip adding {program!r} since it has been added to the test pool"
                    )
                    continue
                self.seen_executables.add(program)
                path = (*path_in_suite, sub_dir, name)
                yield from self._shards(testSuite, path, litConfig, localConfig)

    def _shards(
        self, suite: TestSuite, path: tuple[str, ...], lit_config: LitConfig, config: TestingConfig
    ) -> Iterator[Test]:
        from lit._alight import channel

        program = suite.getSourcePath(path)
        cases = self.get_num_tests(program, lit_config, config)
        if cases is None:
            # A program that is broken must fail the run, not vanish from it.
            yield Test(suite, (*path, _NOT_LISTED), config, program)
            return
        total = _shard_count(cases)
        shards: list[tuple[str, ...]] = [(str(index), str(total)) for index in range(total)]
        if "GTEST_SHARD_INDEX" in os.environ:
            lit_config.note(f"GTEST_SHARD_INDEX is set, so only that share of {program} runs")
        base = channel.call("writable", path=program)
        for shard in shards if lit_config.gtest_sharding else [()]:
            report = "-".join([base, suite.config.name, str(os.getpid()), *shard]) + ".json"
            yield Test(suite, (*path, *shard), config, program, report)

    def execute(self, test: Test, litConfig: LitConfig) -> tuple[ResultCode, str]:
        from lit._alight import shell

        if test.gtest_json_file is None:
            if test.path_in_suite[-1] == _NOT_LISTED:
                return FAIL, ""
            return FAIL, "Name the folder of a GoogleTest program, not the program itself."
        if litConfig.noExecute:
            return PASS, ""
        os.makedirs(os.path.dirname(test.gtest_json_file), exist_ok=True)
        # Process ids repeat in containers, so this may be an interrupted run's report.
        if os.path.exists(test.gtest_json_file):
            os.remove(test.gtest_json_file)
        variables = _shard_variables(test, litConfig)
        command = litConfig.valgrindArgs + self.prepareCmd([test.getFilePath()])
        limit = test.config.maxIndividualTestTime
        environment = {**test.config.environment, **variables}
        out, status, late = shell.run_program(test, command, environment, _KEPT_OUTPUT)

        report = _read_report(test.gtest_json_file)
        if report and variables["GTEST_SHUFFLE"] == "1" and "random_seed" in report:
            variables["GTEST_RANDOM_SEED"] = str(report["random_seed"])
        settings = " ".join(f"{name}={value}" for name, value in variables.items())
        header = f"Script(shard):\n--\n{settings} {' '.join(command)}\n--\n"
        transcript = f"\n{out}\n--\nexit: {status}\n--\n"
        if late:
            return TIMEOUT, f"{header}{transcript}Reached timeout of {limit:g} seconds"
        if report is None:
            state = "is malformed" if os.path.exists(test.gtest_json_file) else "does not exist"
            return FAIL, f"{header}{transcript}shard JSON output {state}: {test.gtest_json_file}"
        if status == 0:
            return PASS, ""
        faults = "".join(_fault(" ".join(command), *case, out) for case in _cases(report))
        # With no failed case, the cause (a leak, say) is somewhere in the output.
        blamed = any("failures" in case for _, case in _cases(report))
        return FAIL, f"{header}\n{faults}{'' if blamed else transcript}"


def _shard_count(cases: int) -> int:
    """The fewest shards, of a power of two cases each, that are enough to keep many cores busy."""
    size = _LARGEST_SHARD
    while size > 1 and -(-cases // size) < _FEWEST_SHARDS:
        size //= 2
    return -(-cases // size)


def _shard_variables(test: Test, lit_config: LitConfig) -> dict[str, str]:
    variables = {
        "GTEST_OUTPUT": f"json:{test.gtest_json_file}",
        "GTEST_SHUFFLE": "1" if lit_config.order == "random" else "0",
    }
    if lit_config.gtest_sharding:
        index, total = test.path_in_suite[-2:]
        for name, value in (("GTEST_TOTAL_SHARDS", total), ("GTEST_SHARD_INDEX", index)):
            variables[name] = os.environ.get(name, value)
    return variables


def _read_report(path: str) -> dict[str, Any] | None:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            report: dict[str, Any] = json.load(file)
    except (OSError, ValueError):
        return None
    return report


def _cases(report: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each case that is not disabled, with the name of its group."""
    for group in report["testsuites"]:
        for case in group["testsuite"]:
            if case["result"] != "SUPPRESSED":
                yield group["name"], case


def _verdict(case: dict[str, Any]) -> ResultCode:
    if case["result"] == "SKIPPED":
        return SKIPPED
    if "failures" in case:
        return FAIL
    return PASS if case["result"] == "COMPLETED" else UNRESOLVED


def _fault(command: str, group: str, case: dict[str, Any], shard_output: str = "") -> str:
    """How to rerun a case, what it printed and why it failed; nothing if it did not."""
    verdict = _verdict(case)
    if not verdict.isFailure:
        return ""
    name = f"{group}.{case['name']}"
    script = f"Script:\n--\n{command} --gtest_filter={name}\n--\n"
    if verdict is UNRESOLVED:
        return f"{script}unresolved test result\n"
    after_start = shard_output.partition(f"[ RUN      ] {name}\n")[2]
    printed = after_start.partition(f"[  FAILED  ] {name}")[0]
    failures = "".join(f"{failure['failure']}\n" for failure in case["failures"])
    return script + (printed and f"{printed}\n") + failures + (shard_output and "\n")


def case_results(shard: Test) -> list[tuple[Test, Result]] | None:
    """The results that take a finished shard's place, or None if it left no report."""
    if shard.gtest_json_file is None or not os.path.exists(shard.gtest_json_file):
        return None
    report = _read_report(shard.gtest_json_file)
    os.remove(shard.gtest_json_file)
    if report is None:
        return None
    results = []
    for group, case in _cases(report):
        code = _verdict(case)
        code = XFAIL if code is FAIL and shard.isExpectedToFail() else code
        output = _fault(shard.getFilePath(), group, case)
        result = Result(code, output, float(case["time"].rstrip("s")))
        path = (*shard.path_in_suite[:-2], group, case["name"])
        results.append((Test(shard.suite, path, shard.config, shard.file_path), result))
    if shard.result and shard.isFailure() and not any(r.code.isFailure for _, r in results):
        results.append((shard, shard.result))
    return results
