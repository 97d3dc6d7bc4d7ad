"""The `config` object, and the evaluation of a configuration file on it."""

from __future__ import annotations

import os
import sys

from lit._alight import errors, release

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

    from lit.LitConfig import LitConfig


class SubstituteCaptures:
    """A substitution's value in which `\\1` and `\\g<name>` stand for the key's groups."""

    def __init__(self, substitution: str) -> None:
        self.substitution = substitution

    def replace(self, pattern: str, replacement: str) -> str:
        """Leave the backslashes alone when asked to escape them."""
        return self.substitution

    def __str__(self) -> str:
        return self.substitution

    def __len__(self) -> int:
        return len(self.substitution)

    def __getitem__(self, item: int | slice) -> str:
        return self.substitution[item]


class TestingConfig:
    """A folder's settings. Configurations add whatever attributes they like."""

    def __init__(
        self,
        parent: TestingConfig | None = None,
        name: str = "<unnamed>",
        suffixes: Iterable[str] = (),
        test_format: Any = None,
        environment: Mapping[str, str] | None = None,
        substitutions: Iterable[tuple[str, Any]] = (),
        unsupported: bool = False,
        test_exec_root: str | None = None,
        test_source_root: str | None = None,
        excludes: Iterable[str] = (),
        available_features: Iterable[str] = (),
        pipefail: bool = True,
        limit_to_features: Iterable[str] = (),
        is_early: bool = False,
        parallelism_group: Any = None,
        standalone_tests: bool = False,
        maxIndividualTestTime: float | None = 0,
    ) -> None:
        self.parent = parent
        self.name = name
        self.test_source_root = test_source_root
        self.test_exec_root = test_exec_root
        self.test_format = test_format
        self.suffixes = set(suffixes)
        self.excludes = set(excludes)
        self.standalone_tests = standalone_tests
        self.unsupported = unsupported
        self.available_features = set(available_features)
        self.limit_to_features = set(limit_to_features)
        self.environment = dict(environment or {})
        self.substitutions = list(substitutions)
        self.pipefail = pipefail
        self.parallelism_group = parallelism_group
        self.maxIndividualTestTime = maxIndividualTestTime or 0
        self._recursion_limit: int | None = None

    @staticmethod
    def fromdefaults(litConfig: LitConfig) -> TestingConfig:
        inherited = {name: os.environ.get(name) for name in litConfig.inherited_variables}
        environment = {
            "PATH": os.pathsep.join([*litConfig.path, os.environ.get("PATH", "")]),
            **litConfig.fixed_variables,
            **{name: value for name, value in inherited.items() if value},
        }
        config = TestingConfig(environment=environment)
        config.maxIndividualTestTime = litConfig.forced_timeout or 0
        if litConfig.useValgrind:
            config.available_features.add("valgrind")
        if litConfig.useValgrind and litConfig.valgrindLeakCheck:
            config.available_features.add("vg_leak")
        return config

    @property
    def root(self) -> TestingConfig:
        return self.parent.root if self.parent else self

    @property
    def recursiveExpansionLimit(self) -> int | None:
        return self._recursion_limit

    @recursiveExpansionLimit.setter
    def recursiveExpansionLimit(self, value: int | None) -> None:
        if value is not None and not isinstance(value, int):
            wanted = "either None or an integer"
        elif value is not None and value < 0:
            wanted = "a non-negative integer"
        else:
            self._recursion_limit = value
            return
        raise ValueError(f"recursiveExpansionLimit must be {wanted} (got <{value}>)")

    def load_from_path(self, path: str, litConfig: LitConfig) -> None:
        """Run a configuration file with this object as its `config`."""
        path = os.fspath(path)
        try:
            with open(path, "rb") as file:
                source = file.read()
        except OSError as error:
            litConfig.fatal(f"unable to load config file: {path!r}: {error.strerror}")
        if source.startswith((b"\xff\xfe", b"\xfe\xff")):
            litConfig.report("fatal", "the file is UTF-16; save it as UTF-8", path, 1)
            sys.exit(2)
        release.notice_config(path)
        try:
            self._run(source, path, litConfig)
            self.finish(litConfig)
        except Exception as error:  # noqa: BLE001
            trace = errors.traceback_text(error).rstrip()
            message = f"unable to parse config file {path!r}, traceback: {trace}"
            litConfig.report("fatal", message, path, errors.line_in(path, error))
            sys.exit(2)
        litConfig.dbg(f"... loaded config {path!r}")

    def _run(self, source: bytes, path: str, lit_config: LitConfig) -> None:
        scope = {
            "__name__": __name__,
            "__file__": path,
            "config": self,
            "lit_config": lit_config,
            "os": os,
            "sys": sys,
            "SubstituteCaptures": SubstituteCaptures,
            "TestingConfig": TestingConfig,
        }
        try:
            exec(compile(source, path, "exec", dont_inherit=True), scope)  # noqa: S102
        except SystemExit as stop:
            # A bare `sys.exit()` only leaves the file early.
            if stop.args:
                raise

    def finish(self, litConfig: LitConfig) -> None:
        """Give the settings the types that the next file expects, whatever this one assigned."""
        self.name = str(self.name)
        self.suffixes = set(self.suffixes)
        self.excludes = set(self.excludes)
        self.environment = dict(self.environment)
        self.substitutions = list(self.substitutions)
        self.test_source_root = self.test_source_root and str(self.test_source_root)
        self.test_exec_root = self.test_exec_root and str(self.test_exec_root)
        retries = litConfig.maxRetriesPerTest
        if retries is not None and getattr(self, "test_retry_attempts", None) is None:
            self.test_retry_attempts = retries
        if litConfig.forced_timeout is not None:
            litConfig.note_ignored_timeout(self.maxIndividualTestTime, f"{self.name!r} ")
            self.maxIndividualTestTime = litConfig.forced_timeout
