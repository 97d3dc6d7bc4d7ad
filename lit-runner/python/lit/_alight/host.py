"""Answers the runner's requests: loads configurations, lists tests and starts workers."""

from __future__ import annotations

import os
import sys
import time

from lit._alight import channel, describe, errors, missing
from lit.LitConfig import LitConfig
from lit.Test import Test, TestSuite
from lit.TestingConfig import TestingConfig
from lit.util import abs_path_preserve_drive

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

_SLOW_SECONDS = 1


class Host:
    """The live objects of one run, which the runner names by their index.

    Each public method is a request, whose fields are its arguments.
    """

    def __init__(self, builtin_parameters: dict[str, Any]) -> None:
        self._builtin_parameters = builtin_parameters
        self._suites: list[TestSuite] = []
        self._configs: list[TestingConfig] = []
        self._described: list[dict[str, object]] = []
        self._tests: list[Test] = []
        self._workers: set[int] = set()

    def serve(self) -> bool:
        """Answer requests until the runner hangs up or (True) tells a launcher to go on."""
        try:
            while True:
                ((name, arguments),) = channel.current.receive().items()
                if name == "resume":
                    return True
                self._answer(name, arguments)
        except (EOFError, ConnectionError):
            return False
        finally:
            # Workers remain only if the runner was killed.
            for pid in list(self._workers):
                self.reap(pid)

    def _answer(self, name: str, arguments: dict[str, Any]) -> None:
        try:
            channel.current.send({"return": getattr(self, name)(**arguments)})
        except SystemExit as stop:
            channel.current.send({"exit": _exit_status(stop)})
        except Exception as error:  # noqa: BLE001
            channel.current.send({"error": errors.traceback_text(error)})

    def configure(self, params: dict[str, str], inherits_gtest_shard: bool, **options: Any) -> None:
        if not inherits_gtest_shard:
            # Gone before any configuration or format can pass them on.
            for name in ("GTEST_SHARD_INDEX", "GTEST_TOTAL_SHARDS"):
                os.environ.pop(name, None)
        self._lit_config = LitConfig(params={**self._builtin_parameters, **params}, **options)

    def totals(self) -> dict[str, object]:
        groups = self._lit_config.parallelism_groups
        return {
            "errors": self._lit_config.numErrors,
            "warnings": self._lit_config.numWarnings,
            "groups": {str(name): size for name, size in groups.items() if size is not None},
        }

    def load_suite(self, folder: str, path: str) -> dict[str, object]:
        config_map = self._lit_config.params.get("config_map")
        if config_map:
            path = _mapped(config_map, os.path.abspath(path)) or abs_path_preserve_drive(path)
            path = _mapped(config_map, path) or path
        self._lit_config.dbg(f"loading suite config {path!r}")
        config = TestingConfig.fromdefaults(self._lit_config)
        self._load(config, path)
        source_root = abs_path_preserve_drive(config.test_source_root or folder)
        exec_root = abs_path_preserve_drive(config.test_exec_root or folder)
        self._suites.append(TestSuite(config.name, source_root, exec_root, config))
        return {
            "id": len(self._suites) - 1,
            "name": config.name,
            "source_root": source_root,
            "exec_root": exec_root,
            "config": self._register(config, {}),
        }

    def load_local(self, parent: int, path: str) -> dict[str, object]:
        import copy

        config = copy.deepcopy(self._configs[parent])
        self._lit_config.dbg(f"loading local config {path!r}")
        self._load(config, path)
        return self._register(config, self._described[parent])

    def _load(self, config: TestingConfig, path: str) -> None:
        start = time.monotonic()
        config.load_from_path(path, self._lit_config)
        seconds = time.monotonic() - start
        # Under lit's names, the output is lit's.
        if seconds >= _SLOW_SECONDS and self._lit_config.progname == "alight":
            self._lit_config.report(
                "note", f"this configuration took {seconds:.1f} s to load", path, 1
            )

    def _register(self, config: TestingConfig, parent: dict[str, object]) -> dict[str, object]:
        described = describe.config(config, self._lit_config)
        self._configs.append(config)
        self._described.append(described)
        # The two long lists seldom change, and the runner shares them with the parent.
        same = [
            key for key in ("environment", "substitutions") if parent.get(key) == described[key]
        ]
        return {**described, **dict.fromkeys(same), "id": len(self._configs) - 1}

    def note_resolved(self, input: str, suite: int, path: list[str]) -> None:
        name = self._suites[suite].name
        self._lit_config.dbg(f"resolved input {input!r} to {name!r}::{tuple(path)!r}")

    def list_tests(self, suite: int, config: int, path: list[str], is_folder: bool) -> list[object]:
        owner, local = self._suites[suite], self._configs[config]
        arguments = (owner, tuple(path), self._lit_config, local)
        if is_folder:
            tests = local.test_format.getTestsInDirectory(*arguments)
        elif local.standalone_tests or not hasattr(local.test_format, "getTestsForPath"):
            tests = [Test(owner, tuple(path), local)]
        else:
            tests = local.test_format.getTestsForPath(*arguments)
        return [self._register_test(test) for test in tests]

    def _register_test(self, test: Test) -> dict[str, object]:
        self._tests.append(test)
        group = test.config.parallelism_group
        group = group(test) if callable(group) else group
        return {
            "id": len(self._tests) - 1,
            "name": describe.name(test),
            "path": "/".join(test.path_in_suite),
            "file": test.getFilePath(),
            "parallelism_group": None if group is None else str(group),
            "timeout": describe.timeout(test.config, self._lit_config),
            "is_shard": test.gtest_json_file is not None,
        }

    def update(self, suite: int, config: int, path: list[str], **run: Any) -> str | None:
        from lit._alight import updaters

        test = Test(self._suites[suite], tuple(path), self._configs[config])
        return updaters.offer(self._lit_config.test_updaters, test, **run)

    def fork(self, test: int, **settings: Any) -> int:
        """Start a worker, which talks over the descriptor that came with the request."""
        import contextlib

        from lit._alight import worker

        descriptor = channel.current.descriptors.pop()
        try:
            channel.flush_output()
            pid = os.fork()
            if pid == 0:
                try:
                    os.setpgid(0, 0)
                    channel.current.close()
                    channel.current = channel.Channel(descriptor)
                    report = worker.run(self._tests[test], self._lit_config, **settings)
                    _send_last(report)
                finally:
                    os._exit(1)
            # Both sides set the group, so that it exists whichever runs first.
            self._workers.add(pid)
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.setpgid(pid, pid)
            return pid
        finally:
            os.close(descriptor)

    def reap(self, pid: int) -> int:
        """End a worker and all that it started. Until now its id could not be reused."""
        import contextlib
        import signal

        self._workers.remove(pid)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
        _, status = os.waitpid(pid, 0)
        return os.WEXITSTATUS(status) if os.WIFEXITED(status) else -os.WTERMSIG(status)

    def pack(self, test: int) -> str:
        """Where there is no fork: what `run_packed` needs, in a new interpreter, to run the test."""
        from lit._alight import packing

        return packing.pack((self._tests[test], self._lit_config))

    def run_packed(self, packed: str, **settings: Any) -> NoReturn:
        from lit._alight import packing, worker

        test, lit_config = packing.unpack(packed)
        _send_last(worker.run(test, lit_config, **settings))

    def launch(self, script: str, arguments: list[str]) -> NoReturn:
        """Run a script such as `llvm-lit`. Its call of `lit.main.main` gives the answer."""
        import runpy

        sys.argv = [script, *arguments]
        sys.path.insert(0, os.path.dirname(os.path.realpath(script)))
        runpy.run_path(script, run_name="__main__")
        sys.exit(0)


def _mapped(config_map: dict[str, str], path: str) -> str | None:
    """LLVM's launcher puts the keys in small letters on Windows."""
    return config_map.get(path) or config_map.get(os.path.normcase(path))


def _send_last(report: dict[str, object]) -> NoReturn:
    try:
        channel.current.send({"return": report})
    except (TypeError, ValueError) as error:
        channel.current.send({"error": f"the result cannot be written as JSON: {error}"})
    os._exit(0)


def _exit_status(stop: SystemExit) -> int:
    if stop.code is None or isinstance(stop.code, int):
        return int(stop.code or 0) & 0xFF
    print(stop.code, file=sys.stderr)
    return 1


def _defuse_workflow_commands(stream: Any) -> None:
    """Put a space into whatever GitHub Actions would take for a command in what is printed."""
    import re

    write, line = stream.write, "\n"

    def defused_write(text: str) -> int:
        nonlocal line
        whole = re.sub(r"([\r\n]\s*:(?=:)|##(?=\[))", r"\1 ", line + text)
        write(whole[len(line) :])
        # `print` writes a line in pieces.
        line = whole[max(whole.rfind("\n"), 0) :]
        return len(text)

    stream.write = defused_write


def main() -> None:
    if os.environ.get("GITHUB_ACTIONS") == "true":
        for stream in filter(None, (sys.stdout, sys.stderr)):
            _defuse_workflow_commands(stream)
    # The socket arrives as standard input, where a configuration's children would inherit it.
    channel.current = channel.Channel(os.dup(0))
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    sys.meta_path.append(missing.ModuleFinder())
    Host({}).serve()
