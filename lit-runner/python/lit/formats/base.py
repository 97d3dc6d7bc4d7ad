"""The base classes of formats, and the formats that run one program for each file."""

from __future__ import annotations

import os
import re

from lit.Test import FAIL, PASS, TIMEOUT, UNSUPPORTED, Test, TestSuite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import IO

    from lit.LitConfig import LitConfig
    from lit.Test import ResultCode
    from lit.TestingConfig import TestingConfig


class TestFormat:
    def getTestsForPath(
        self,
        testSuite: TestSuite,
        path_in_suite: tuple[str, ...],
        litConfig: LitConfig,
        localConfig: TestingConfig,
    ) -> Iterator[Test]:
        """The tests that one file stands for."""
        yield Test(testSuite, path_in_suite, localConfig)


class FileBasedTest(TestFormat):
    """Finds a test in each visible file that has one of the suite's suffixes."""

    def getTestsForPath(
        self,
        testSuite: TestSuite,
        path_in_suite: tuple[str, ...],
        litConfig: LitConfig,
        localConfig: TestingConfig,
    ) -> Iterator[Test]:
        name = path_in_suite[-1]
        hidden = name.startswith(".") or name in localConfig.excludes
        if not hidden and name.endswith(tuple(localConfig.suffixes)):
            yield Test(testSuite, path_in_suite, localConfig)

    def getTestsInDirectory(
        self,
        testSuite: TestSuite,
        path_in_suite: tuple[str, ...],
        litConfig: LitConfig,
        localConfig: TestingConfig,
    ) -> Iterator[Test]:
        entries = os.scandir(testSuite.getSourcePath(path_in_suite))
        for name in sorted(entry.name for entry in entries if not entry.is_dir()):
            path = (*path_in_suite, name)
            yield from self.getTestsForPath(testSuite, path, litConfig, localConfig)


class ExecutableTest(FileBasedTest):
    """Each file is a program, which passes by exiting with 0."""

    def execute(self, test: Test, litConfig: LitConfig) -> tuple[ResultCode, str]:
        if test.config.unsupported:
            return UNSUPPORTED, "Test is unsupported"
        code, output = _run([test.getSourcePath()], test, litConfig)
        return code, "" if code is PASS else output


class OneCommandPerFileTest(TestFormat):
    """Runs a command on each file under a folder. It passes by exiting with 0 in silence."""

    def __init__(
        self,
        command: str | Sequence[str],
        dir: str | None,
        recursive: bool = False,
        pattern: str = ".*",
        useTempInput: bool = False,
    ) -> None:
        self.command = [command] if isinstance(command, str) else list(command)
        self.dir = dir and str(dir)
        self.recursive = recursive
        self.pattern = re.compile(pattern)
        self.useTempInput = useTempInput

    def getTestsInDirectory(
        self,
        testSuite: TestSuite,
        path_in_suite: tuple[str, ...],
        litConfig: LitConfig,
        localConfig: TestingConfig,
    ) -> Iterator[Test]:
        top = self.dir or testSuite.getSourcePath(path_in_suite)
        skipped = {".svn", *localConfig.excludes}
        for folder, folders, names in os.walk(top):
            folders[:] = set(folders) - skipped if self.recursive else []
            for name in set(names) - skipped:
                if self.pattern.match(name) and not name.startswith("."):
                    file = os.path.join(folder, name)
                    path = (*path_in_suite, *os.path.relpath(file, top).split(os.sep))
                    test = Test(testSuite, path, localConfig, file)
                    vars(test)["source_path"] = file  # Where subclasses look for it.
                    yield test

    def createTempInput(self, tmp: IO[bytes], test: Test) -> None:
        raise NotImplementedError("a format that sets useTempInput must define createTempInput")

    def execute(self, test: Test, litConfig: LitConfig) -> tuple[ResultCode, str]:
        import tempfile

        if test.config.unsupported:
            return UNSUPPORTED, "Test is unsupported"
        with tempfile.NamedTemporaryFile(suffix=".cpp") as scratch:
            if self.useTempInput:
                self.createTempInput(scratch, test)
                scratch.flush()
            command = [*self.command, scratch.name if self.useTempInput else test.getFilePath()]
            code, output = _run(command, test, litConfig)
        if code is PASS and not output.strip():
            return PASS, ""
        report = f"Command: {' '.join(command)}\nOutput:\n--\n{output}--"
        return (FAIL if code is PASS else code), report


def _run(command: list[str], test: Test, lit_config: LitConfig) -> tuple[ResultCode, str]:
    from lit._alight import shell

    if lit_config.noExecute:
        return PASS, ""
    # As under lit, these formats see the runner's environment and not the suite's.
    output, status, timed_out = shell.run_program(test, command, os.environ)
    if timed_out:
        return (
            TIMEOUT,
            f"{output}\nReached timeout of {test.config.maxIndividualTestTime:g} seconds",
        )
    return (PASS if status == 0 else FAIL), output
