"""The `llvm_config` object, which sets up a suite's features, environment and tools."""

from __future__ import annotations

import errno
import os
import re
import sys

import lit.util
from lit._alight import release
from lit.llvm import _features, _toolchain
from lit.llvm._features import user_is_root
from lit.llvm.subst import FindTool, ToolSubst

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    from lit.LitConfig import LitConfig

__all__ = ["FindTool", "LLVMConfig", "ToolSubst", "user_is_root"]

_ERROR_NAMES = ["ENOENT", "EISDIR", "EINVAL", "EACCES"]


def _folders_of_git() -> list[str]:
    """Where Git for Windows has its tools, by what its installer put in the registry."""
    folders: list[str] = []
    if sys.platform == "win32":
        import contextlib
        import winreg

        access = winreg.KEY_READ | winreg.KEY_WOW64_64KEY
        for hive in (winreg.HKEY_LOCAL_MACHINE, winreg.HKEY_CURRENT_USER):
            with contextlib.suppress(OSError), winreg.OpenKey(
                hive, r"SOFTWARE\GitForWindows", 0, access
            ) as key:
                folders.append(
                    os.path.join(winreg.QueryValueEx(key, "InstallPath")[0], "usr", "bin")
                )
    return folders


class LLVMConfig:
    def __init__(self, lit_config: LitConfig, config: Any) -> None:
        self.lit_config = lit_config
        self.config = config
        release.notice_llvm(getattr(config, "llvm_tools_dir", None))
        wanted = os.environ.get("LIT_USE_INTERNAL_SHELL") or lit_config.update_tests
        self.use_lit_shell = lit.util.pythonize_bool(wanted or sys.platform == "win32")
        if sys.platform == "win32":
            self._prepare_for_windows()

        target = getattr(config, "target_triple", None)
        features = _features.of_machine() | _features.of_build(config)
        features |= _features.of_triples(getattr(config, "host_triple", None), target)
        if not self.use_lit_shell:
            features.add("shell")
        if self._is_on("run_long_tests"):
            features.add("long_tests")
        config.available_features.update(features)

        compiler = getattr(config, "host_cxx", None)
        if {"asan", "x86_64-apple"} <= features and self.get_clang_has_lsan(compiler, str(target)):
            self.with_environment("ASAN_OPTIONS", "detect_leaks=1", append_path=True)
        if self._is_on("use_gmalloc"):
            library = lit_config.params.get("gmalloc_path", "/usr/lib/libgmalloc.dylib")
            self.with_environment("DYLD_INSERT_LIBRARIES", library)

    def _prepare_for_windows(self) -> None:
        """Put Unix's text tools on PATH, and pass on the variables that Windows's own need."""
        tools = [f"{name}.exe" for name in ("cmp", "diff", "echo", "grep", "sed")]
        chosen = getattr(self.config, "lit_tools_dir", None)
        folder = self.lit_config.getToolsPath(chosen, self.config.environment["PATH"], tools)
        folder = folder or lit.util.whichTools(tools, os.pathsep.join(_folders_of_git()))
        if folder:
            self.with_environment("PATH", folder, append_path=True)
        self.with_system_environment(["SystemDrive", "SystemRoot", "TEMP", "TMP", "PLATFORM"])

    def _is_on(self, parameter: str) -> bool:
        return lit.util.pythonize_bool(self.lit_config.params.get(parameter))

    def with_environment(self, variable: str, value: Any, append_path: bool = False) -> None:
        """Set a variable. With `append_path`, put one folder or several at the front of it."""
        if append_path:
            added = [value] if isinstance(value, (str, os.PathLike)) else value
            front = list(dict.fromkeys(os.path.normpath(folder) for folder in added))
            old = self.config.environment.get(variable)
            rest = [os.path.normpath(folder) for folder in old.split(os.pathsep)] if old else []
            for folder in set(front).intersection(rest):
                rest.remove(folder)
            value = os.pathsep.join(front + rest)
        self.config.environment[variable] = value

    def with_system_environment(
        self, variables: str | Iterable[str], append_path: bool = False
    ) -> None:
        """Pass on those of the runner's variables that are set."""
        for name in [variables] if isinstance(variables, str) else variables:
            if os.environ.get(name):
                self.with_environment(name, os.environ[name], append_path)

    def clear_environment(self, variables: Iterable[str]) -> None:
        for name in variables:
            self.config.environment.pop(name, None)

    def get_process_output(self, command: Sequence[str]) -> tuple[str, str]:
        try:
            return lit.util.executeCommand(command, env=self.config.environment)[:2]
        except OSError as error:
            self.lit_config.fatal(f"Could not run process {command}: {error.strerror}")

    def check_process_success(self, command: Sequence[str]) -> bool:
        return lit.util.executeCommand(command, env=self.config.environment)[2] == 0

    def feature_config(self, features: Sequence[tuple[str, Any]]) -> None:
        """Add features by what `llvm-config` answers to each option.

        Beside an option is a function from the answer to features, or a table from patterns.
        """
        program = os.path.join(self.config.llvm_tools_dir, "llvm-config")
        answers, _ = self.get_process_output([program, *(option for option, _ in features)])
        for answer, (_, rule) in zip(re.split(r"\r?\n", answers), features):
            if callable(rule):
                found = rule(answer)
            else:
                found = [name for pattern, name in rule.items() if re.search(pattern, answer)]
            self.config.available_features.update(found)

    def add_tool_substitutions(
        self, tools: Iterable[str | ToolSubst], search_dirs: str | Sequence[str] | None = None
    ) -> bool:
        """Add all of the tools, or none and return False if one of them breaks the group."""
        folders = search_dirs or [self.config.llvm_tools_dir]
        search = folders if isinstance(folders, str) else os.pathsep.join(map(os.fspath, folders))
        added = []
        for tool in tools:
            found = (tool if isinstance(tool, ToolSubst) else ToolSubst(tool)).resolve(self, search)
            if found:
                pattern, pipe, command = found
                if not command:
                    return False
                added.append((pattern, pipe + command))
        self.config.substitutions.extend(added)
        return True

    def add_err_msg_substitutions(self) -> None:
        """Add `%errc_ENOENT` and its kin: the C++ library's words for those errors."""
        given = getattr(self.config, "errc_messages", "")
        system = [os.strerror(getattr(errno, name)) for name in _ERROR_NAMES]
        for name, message in zip(_ERROR_NAMES, given.split(";") if given else system):
            self.config.substitutions.append((f"%errc_{name}", f"'{message}'"))

    def use_default_substitutions(self) -> None:
        """Add `%python`, FileCheck, `count`, `not` and the error messages."""
        self.config.substitutions.append(("%python", f'"{sys.executable}"'))
        # These two are common words, so they are tools only straight after a pipe.
        piped = [
            ToolSubst(rf"\| \b{name}\b", FindTool(name), verbatim=True, unresolved="fatal")
            for name in ("count", "not")
        ]
        self.add_tool_substitutions([ToolSubst("FileCheck", unresolved="fatal"), *piped])
        self.add_err_msg_substitutions()

    def use_llvm_tool(
        self,
        name: str,
        search_env: str | None = None,
        required: bool = False,
        quiet: bool = False,
        search_paths: Sequence[str] | None = None,
        use_installed: bool = False,
    ) -> str | None:
        """Find a program: by the variable `search_env`, in the build, then perhaps on PATH."""
        tool: str | None = self.config.environment.get(search_env)
        if not tool:
            folders = [self.config.llvm_tools_dir] if search_paths is None else search_paths
            tool = lit.util.which(name, os.pathsep.join(folders))
        if not tool and use_installed:
            tool = lit.util.which(name, self.config.environment["PATH"])
        if not tool:
            if required:
                hint = f", try setting {search_env} in your environment" if search_env else ""
                self.lit_config.fatal(f"couldn't find '{name}' program{hint}")
            return None
        tool = os.path.normpath(tool)
        if not quiet:
            self.lit_config.note(f"using {name}: {tool}")
        return tool

    def clang_setup(self, additional_tool_dirs: Sequence[str] = ()) -> None:
        """Prepare the environment and triples for Clang or a tool built on it."""
        _toolchain.prepare_for_clang(self, additional_tool_dirs)

    def use_clang(
        self,
        additional_tool_dirs: Sequence[str] = (),
        additional_flags: Sequence[str] = (),
        required: bool = True,
        use_installed: bool = False,
    ) -> None:
        """Find Clang, as `config.clang`, and add `%clang` and its kin."""
        self.clang_setup(additional_tool_dirs)
        folders = _toolchain.tool_folders(self.config, "clang", additional_tool_dirs)
        self.config.clang = self.use_llvm_tool(
            "clang", "CLANG", required, search_paths=folders, use_installed=use_installed
        )
        if self.config.clang:
            _toolchain.add_clang(self, additional_flags)
        _toolchain.forbid_bare_clang(self.config)

    def use_lld(
        self,
        additional_tool_dirs: Sequence[str] = (),
        required: bool = True,
        use_installed: bool = False,
    ) -> bool:
        """Add LLD's four linkers as tools and features, and return whether all were found."""
        return _toolchain.add_linkers(self, additional_tool_dirs, required, use_installed)

    def get_clang_builtin_include_dir(self, clang: str) -> str:
        folder = self.get_process_output([clang, "-print-file-name=include"])[0].strip()
        if not folder:
            self.lit_config.fatal(f"Couldn't find the include dir for Clang ('{clang}')")
        # bash would take a Windows path's backslashes for escapes.
        return folder if self.use_lit_shell else folder.replace(os.sep, "/")

    def clang_has_bounds_safety(self, additional_flags: Sequence[str] | None = None) -> bool:
        clang = self.config.clang
        probe = [clang, *(additional_flags or ()), "-fbounds-safety", "-###"]
        return bool(clang) and os.path.exists(clang) and self.check_process_success(probe)

    def get_clang_has_lsan(self, clang: str | None, triple: str) -> bool:
        banner = self.get_process_output([clang.split()[0], "--version"])[0] if clang else ""
        if "clang" not in banner:
            self.lit_config.warning(f"the suite uses sanitizers, but {clang!r} is not Clang")
            return False
        if "-linux" in triple:
            return True
        version = re.search(r"version (\d+)\.", banner)
        from_apple = re.search("Apple (LLVM|clang)", banner)
        intel_mac = re.match("x86_64.*-apple", triple)
        return bool(intel_mac and not from_apple and version and int(version[1]) >= 5)

    def normalize_triple(self, triple: str) -> str:
        return triple if triple.count("-") >= 3 else f"{triple}-unknown"

    def make_itanium_abi_triple(self, triple: str) -> str:
        machine, vendor, system = self._triple_parts(triple, "Itanium")
        return f"{machine}-{vendor}-{system}-gnu" if system.lower() == "windows" else triple

    def make_msabi_triple(self, triple: str) -> str:
        machine, vendor, system = self._triple_parts(triple.lower(), "MS")
        if system == "windows" and triple.endswith("-msvc"):
            return triple
        if re.match(r"x86|amd64$|i\d86", machine):
            return f"{machine}-{vendor}-windows-msvc"
        return "i686-pc-windows-msvc"

    def _triple_parts(self, triple: str, abi: str) -> tuple[str, ...]:
        parts = re.match(r"(\w+)-(\w+)-(\w+)", triple)
        if not parts:
            self.lit_config.fatal(f"Could not turn '{triple}' into {abi} ABI triple")
        return parts.groups()
