"""Helpers for configurations and formats, from every supported release of lit."""

from __future__ import annotations

import os
import re
import sys

from lit._alight import missing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
    from typing import Any

    from lit.LitConfig import LitConfig

kUseCloseFDs = sys.platform != "win32"


def is_string(value: object) -> bool:
    return isinstance(value, str)


def to_bytes(s: str | bytes) -> bytes:
    return s.encode() if isinstance(s, str) else s


def to_string(b: str | bytes) -> str:
    return b if isinstance(b, str) else b.decode(errors="replace")


to_unicode = to_string


def pythonize_bool(value: object) -> bool:
    """Read a switch as CMake or a command line spells it."""
    if value is None or isinstance(value, (int, float)):
        return bool(value)
    word = value.lower() if isinstance(value, str) else None
    if word in ("1", "on", "true", "yes"):
        return True
    if word in ("0", "off", "false", "no", ""):
        return False
    raise ValueError(f'"{value}" is not a valid boolean')


def make_word_regex(word: str) -> str:
    return rf"\b{word}\b"


def memoize(f: Callable[..., Any]) -> Callable[..., Any]:
    import functools

    return functools.lru_cache(maxsize=None)(f)


def usable_core_count() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def abs_path_preserve_drive(path: Any) -> Any:
    """The real path, as a `Path` if that is what came in. On Windows, the absolute one."""
    if sys.platform == "win32":
        return path.absolute() if hasattr(path, "absolute") else os.path.abspath(path)
    return path.resolve() if hasattr(path, "resolve") else os.path.realpath(path)


def get_windows_extended_path(path: str) -> str:
    """On Windows, the form of `path` that may be longer than 260 characters."""
    if sys.platform != "win32" or path.startswith("\\\\?\\"):
        return path
    path = os.path.abspath(path)
    return "\\\\?\\" + ("UNC" + path[1:] if path.startswith("\\\\") else path)


def mkdir(path: str) -> None:
    if not os.path.lexists(path):
        os.mkdir(path)


def mkdir_p(path: str) -> None:
    if path:
        os.makedirs(path, exist_ok=True)


def listdir_files(
    dirname: str,
    suffixes: Iterable[str] | None = None,
    exclude_filenames: Container[str] | None = None,
    prefixes: Iterable[str] | None = None,
) -> Iterator[str]:
    """The names of a folder's visible files that pass the given filters."""
    endings = "" if suffixes is None else tuple(suffixes)
    beginnings = "" if prefixes is None else tuple(prefixes)
    for name in sorted(os.listdir(dirname)):
        hidden = name.startswith(".") or name in (exclude_filenames or ())
        wanted = name.startswith(beginnings) and name.endswith(endings)
        if wanted and not hidden and not os.path.isdir(os.path.join(dirname, name)):
            yield name


def which(command: str, paths: str | None = None) -> str | None:
    """The first file of that name in `paths` (by default PATH), executable or not."""
    search = os.environ.get("PATH") if paths is None else os.fspath(paths)
    endings = [""]
    if sys.platform == "win32":
        listed = os.environ.get("PATHEXT", ".com;.exe;.bat;.cmd").lower().split(";")
        endings = [*listed, ""]
    for folder in (search or os.defpath).split(os.pathsep):
        for ending in endings:
            candidate = os.path.join(folder, os.fspath(command) + ending)
            if os.path.isfile(candidate):
                return os.path.abspath(candidate)
    return None


def checkToolsPath(dir: str, tools: Iterable[str]) -> bool:
    return all(os.path.exists(os.path.join(dir, tool)) for tool in tools)


def whichTools(tools: Sequence[str], paths: str) -> str | None:
    return next((each for each in paths.split(os.pathsep) if checkToolsPath(each, tools)), None)


class ExecuteCommandTimeoutException(Exception):
    def __init__(self, msg: str, out: str, err: str, exitCode: int) -> None:
        super().__init__(msg)
        self.msg = msg
        self.out = out
        self.err = err
        self.exitCode = exitCode


def executeCommand(
    command: str | Sequence[str],
    cwd: str | None = None,
    env: Mapping[str, str] | None = None,
    input: str | bytes | None = None,
    timeout: float | None = 0,
    redirect_stderr: bool = False,
) -> tuple[str, str, int]:
    """Run a program, and return its output, its errors and its exit status."""
    from subprocess import PIPE, STDOUT, Popen, TimeoutExpired

    stderr = STDOUT if redirect_stderr else PIPE
    with Popen(command, cwd=cwd, env=env, stdin=PIPE, stdout=PIPE, stderr=stderr) as process:
        try:
            out, err = process.communicate(to_bytes(input or b""), timeout or None)
        except TimeoutExpired as late:
            killProcessAndChildren(process.pid)
            raise ExecuteCommandTimeoutException(
                f"Reached timeout of {timeout:g} seconds",
                to_string(late.stdout or b""),
                to_string(late.stderr or b""),
                process.wait(),
            ) from None
    return to_string(out), to_string(err or b""), process.returncode


_command_outputs: dict[str, Any] = {}


def runCommandCached(
    lit_config: LitConfig, cmd: str | Sequence[str], allow_failure: bool, **kwargs: Any
) -> Any:
    import subprocess

    key = repr((cmd, allow_failure, kwargs))
    if key not in _command_outputs:
        try:
            output = subprocess.run(cmd, capture_output=True, check=True, **kwargs).stdout
        except (OSError, subprocess.CalledProcessError) as error:
            if not allow_failure:
                said = to_string(getattr(error, "stderr", ""))
                lit_config.fatal(f"Failed to run {cmd}: {error}\n{said}".rstrip())
            output = None
        _command_outputs[key] = output
    return _command_outputs[key]


def killProcessAndChildrenIsSupported() -> tuple[bool, str]:
    return True, ""


def killProcessAndChildren(pid: int) -> None:
    """Kill a process and the descendants that it has now. The test's end takes any others."""
    import contextlib
    import signal

    if sys.platform == "win32":
        _ask("taskkill", "/f", "/t", "/pid", str(pid))
        with contextlib.suppress(OSError):
            os.kill(pid, signal.SIGTERM)
        return
    parents = _parents()
    family = [pid]
    for member in family:
        family += [child for child, parent in parents.items() if parent == member]
        with contextlib.suppress(ProcessLookupError):
            os.kill(member, signal.SIGKILL)


def _parents() -> dict[int, int]:
    """Each process's parent, from Linux's /proc or else from `ps`."""
    import contextlib
    import glob

    parents = {}
    for path in glob.glob("/proc/[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError), open(path, "rb") as stat:
            parents[int(path.split("/")[2])] = int(stat.read().rpartition(b")")[2].split()[1])
    ids = [] if parents else (_ask("ps", "-A", "-o", "pid=", "-o", "ppid=") or "").split()
    return parents or dict(zip(map(int, ids[::2]), map(int, ids[1::2])))


def isAIXTriple(target_triple: str) -> bool:
    return "aix" in target_triple


def addAIXVersion(target_triple: str) -> str:
    """Put the system's level in the triple: `7200-05-06` makes `aix` into `aix7.2.5.6`."""
    level = re.match(r"(\d)(\d)\d*-(\d+)-(\d+)", _ask("oslevel", "-s") or "")
    version = ".".join(str(int(part)) for part in level.groups()) if level else ""
    return target_triple.replace("aix", f"aix{version}")


def isMacOSTriple(target_triple: str) -> bool:
    return "darwin" in target_triple or "macos" in target_triple


def usePlatformSdkOnDarwin(config: Any, lit_config: LitConfig) -> None:
    sdk = _ask_xcrun(config, "--show-sdk-path")
    if sdk:
        lit_config.note(f"using SDKROOT: {sdk!r}")
        config.environment["SDKROOT"] = sdk


def findPlatformSdkVersionOnMacOS(config: Any, lit_config: LitConfig) -> str | None:
    return _ask_xcrun(config, "--show-sdk-version")


def _ask_xcrun(config: Any, question: str) -> str | None:
    on_mac = isMacOSTriple(config.target_triple)
    return _ask("xcrun", question, "--sdk", "macosx") if on_mac else None


def _ask(*command: str) -> str | None:
    """What a program prints, or None if it is missing or fails."""
    if not which(command[0]):
        return None
    out, _, status = executeCommand(command)
    return (out.strip() or None) if status == 0 else None


def __getattr__(name: str) -> object:
    raise missing.attribute(__name__, name)
