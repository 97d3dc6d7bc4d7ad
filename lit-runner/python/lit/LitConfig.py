"""The `lit_config` object: the run's options, and a configuration's way to report."""

from __future__ import annotations

import os
import sys

import lit.util
from lit._alight import errors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from typing import Any, NoReturn

    from lit.TestingConfig import TestingConfig

_LEVELS = ["fatal", "error", "warning", "note"]


class LitConfig:
    """What all suites of a run share. Formats also make their own, with any release's arguments."""

    def __init__(
        self,
        progname: str = "lit",
        path: Iterable[str] = (),
        *,
        params: Mapping[str, Any] | None = None,
        quiet: bool = False,
        diagnostic_level: str = "note",
        debug: bool = False,
        noExecute: bool = False,
        order: str = "smart",
        config_prefix: str | None = None,
        useValgrind: bool = False,
        valgrindLeakCheck: bool = False,
        valgrindArgs: Iterable[str] = (),
        maxIndividualTestTime: float | None = None,
        maxRetriesPerTest: int | None = None,
        parallelism_groups: dict[str, int | None] | None = None,
        per_test_coverage: bool = False,
        gtest_sharding: bool = True,
        update_tests: bool = False,
        isWindows: bool = sys.platform == "win32",
        echo_all_commands: bool = False,
        inherited_variables: Iterable[str] = (),
        fixed_variables: Mapping[str, str] | None = None,
        valgrind_command: Iterable[str] = (),
    ) -> None:
        self.progname = progname
        self.path = [str(folder) for folder in path]
        self.params = dict(params or {})
        self.diagnostic_level = "error" if quiet else diagnostic_level
        self.quiet = not self.diagnostic_level_enabled("note")
        self.debug = debug
        self.noExecute = noExecute
        self.order = order
        self.config_prefix = config_prefix or "lit"
        self.suffixes = ["cfg.py", "cfg"]
        self.config_names = self._file_names("")
        self.site_config_names = self._file_names("site.")
        self.local_config_names = self._file_names("local.")
        self.useValgrind = useValgrind
        self.valgrindLeakCheck = valgrindLeakCheck
        self.valgrindUserArgs = list(valgrindArgs)
        self.valgrindArgs = list(valgrind_command)
        # Whole seconds stay integers, which is what suites print and compare.
        whole = maxIndividualTestTime is not None and maxIndividualTestTime % 1 == 0
        self.forced_timeout = int(maxIndividualTestTime or 0) if whole else maxIndividualTestTime
        self.maxRetriesPerTest = maxRetriesPerTest
        self.parallelism_groups = parallelism_groups or {}
        self.per_test_coverage = per_test_coverage
        self.gtest_sharding = gtest_sharding
        self.update_tests = update_tests
        self.test_updaters: list[Callable[..., object]] = []
        self.isWindows = isWindows
        self.echo_all_commands = echo_all_commands
        self.inherited_variables = list(inherited_variables)
        self.fixed_variables = dict(fixed_variables or {"LLVM_DISABLE_CRASH_REPORT": "1"})
        self.bashPath: str | None = None
        self.numErrors = 0
        self.numWarnings = 0
        self._suite_timeout: float = 0

    def _file_names(self, infix: str) -> list[str]:
        return [f"{self.config_prefix}.{infix}{suffix}" for suffix in self.suffixes]

    @property
    def maxIndividualTestTime(self) -> float:
        """The limit in seconds, or 0. The command line's wins over one assigned here."""
        return self._suite_timeout if self.forced_timeout is None else self.forced_timeout

    @maxIndividualTestTime.setter
    def maxIndividualTestTime(self, value: float) -> None:
        if not isinstance(value, (int, float)) or value < 0:
            raise ValueError(f"maxIndividualTestTime must be 0 or more seconds, not {value!r}")
        self.note_ignored_timeout(value, "")
        self._suite_timeout = value

    @property
    def maxIndividualTestTimeIsSupported(self) -> tuple[bool, str]:
        return True, ""

    def note_ignored_timeout(self, wanted: float, suite: str) -> None:
        forced = self.forced_timeout
        if wanted and forced is not None and wanted != forced:
            self.note(
                f"The test suite {suite}configuration requested an individual test timeout of "
                f"{wanted:g} seconds but a timeout of {forced:g} seconds was requested on the "
                f"command line. Forcing timeout to be {forced:g} seconds."
            )

    def load_config(self, config: TestingConfig, path: str) -> TestingConfig:
        """Run another configuration file on `config`."""
        self.dbg(f"load_config from {path!r}")
        config.load_from_path(path, self)
        return config

    def substitute(self, string: str) -> str:
        """Fill each `%(name)s` from the parameters."""
        try:
            return string % self.params
        except KeyError as error:
            name = error.args[0]
            self.fatal(f"unable to find {name!r} parameter, use '--param={name}=VALUE'")

    def getBashPath(self) -> str:
        if self.bashPath is None:
            preferred = lit.util.which("bash", os.pathsep.join(self.path)) if self.path else None
            self.bashPath = preferred or lit.util.which("bash") or ""
            if not self.bashPath:
                self.warning("Unable to find a usable version of bash.")
        return self.bashPath

    def getToolsPath(self, dir: str | None, paths: str, tools: Sequence[str]) -> str | None:
        """The folder that has all of `tools`: `dir` if it exists, or else one of `paths`."""
        if dir and os.path.isabs(dir) and os.path.isdir(dir):
            return dir if lit.util.checkToolsPath(dir, tools) else None
        return lit.util.whichTools(tools, paths)

    def run_command_cached(
        self, cmd: str | Sequence[str], allow_failure: bool = False, **kwargs: Any
    ) -> Any:
        """A command's standard output. Each distinct command runs once."""
        command = cmd if isinstance(cmd, str) else tuple(cmd)
        return lit.util.runCommandCached(self, command, allow_failure, **kwargs)

    def diagnostic_level_enabled(self, kind: str) -> bool:
        if kind == "debug":
            return self.debug
        return _LEVELS.index(kind) <= _LEVELS.index(self.diagnostic_level)

    def report(self, kind: str, message: object, file: str, line: int) -> None:
        if self.diagnostic_level_enabled(kind):
            place = f"{os.path.abspath(file)}:{line}"
            sys.stderr.write(f"{self.progname}: {place}: {kind}: {message}\n")

    def _report_at_caller(self, kind: str, message: object) -> None:
        # The line worth showing is the suite's, not that of the helper that it called.
        frame = sys._getframe()
        while frame.f_back and frame.f_code.co_filename.startswith(errors.PACKAGE):
            frame = frame.f_back
        self.report(kind, message, frame.f_code.co_filename, frame.f_lineno)

    def dbg(self, message: object) -> None:
        self._report_at_caller("debug", message)

    def note(self, message: object) -> None:
        self._report_at_caller("note", message)

    def warning(self, message: object) -> None:
        self.numWarnings += 1
        self._report_at_caller("warning", message)

    def error(self, message: object) -> None:
        self.numErrors += 1
        self._report_at_caller("error", message)

    def fatal(self, message: object) -> NoReturn:
        self._report_at_caller("fatal", message)
        sys.exit(2)
