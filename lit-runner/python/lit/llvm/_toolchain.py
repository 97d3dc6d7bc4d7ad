"""The environment and substitutions of suites that run Clang or LLD."""

from __future__ import annotations

import os
import re
import sys

from lit._alight import release
from lit.llvm.subst import ToolSubst

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from lit.llvm.config import LLVMConfig

# Variables that would change what Clang does behind a test's back.
_CLANG_VARIABLES = [
    "CINDEXTEST_PREAMBLE_FILE",
    "COMPILER_PATH",
    "CPATH",
    # On Windows it is how Clang finds the system's headers.
    *([] if sys.platform == "win32" else ["INCLUDE"]),
    "LIBRARY_PATH",
    "RC_DEBUG_OPTIONS",
    *(f"{language}_INCLUDE_PATH" for language in ("C", "CPLUS", "OBJC", "OBJCPLUS")),
    *(f"LIBCLANG_{name}" for name in ("BGPRIO_EDIT", "BGPRIO_INDEX", "CODE_COMPLETION_LOGGING")),
    *(f"LIBCLANG_{name}" for name in ("LOGGING", "NOTHREADS", "OBJTRACKING")),
    *(f"LIBCLANG_{name}" for name in ("RESOURCE_USAGE", "TIMING")),
]

# C++ standards by year, and as `-std=c++` spells them.
_STANDARDS = {"98": "98", "11": "11", "14": "14", "17": "17", "20": "20", "23": "2b"}
# A closed range comes before the open one that is its prefix.
_STANDARD_RANGES = ["98-14", "98-", "11-14", "11-", "14-", "17-20", "17-", "20-", "23-"]

# What a test must not write, and what it should write instead.
_BARE_CLANG = {
    "clang": "%clang",
    "clang++": "%clangxx",
    "clang-cc": "%clang_cc1",
    "clang-cl": "%clang_cl",
    "clang -cc1 -analyze": "%clang_analyze_cc1",
    "clang -cc1": "%clang_cc1",
}

_LINKERS = ["ld.lld", "lld-link", "ld64.lld", "wasm-ld"]


def _folders(config: Any, kind: str, owners: Sequence[str]) -> list[str]:
    """The `OWNER_KIND_dir` settings that are set. The suite's own project comes first."""
    found = (getattr(config, f"{owner}_{kind}_dir", None) for owner in owners)
    return [folder for folder in found if folder]


def tool_folders(config: Any, project: str, additional: Sequence[str]) -> list[str]:
    return [*additional, *_folders(config, "tools", [config.name.lower(), project, "llvm"])]


def _add_search_paths(llvm: LLVMConfig, tools: list[str], projects: list[str]) -> None:
    config = llvm.config
    libraries = _folders(config, "libs", [config.name.lower(), *projects])
    libraries += _folders(config, "shlib", ["llvm"]) + _folders(config, "libs", ["llvm"])
    llvm.with_environment("PATH", tools, append_path=True)
    llvm.with_environment("LD_LIBRARY_PATH", libraries, append_path=True)


def prepare_for_clang(llvm: LLVMConfig, additional_tool_dirs: Sequence[str]) -> None:
    config = llvm.config
    llvm.clear_environment(_CLANG_VARIABLES)
    _add_search_paths(llvm, tool_folders(config, "clang", additional_tool_dirs), [])
    for key, setting in (("%llvmshlibdir", "llvm_shlib_dir"), ("%pluginext", "llvm_plugin_ext")):
        if getattr(config, setting, None):
            config.substitutions.append((key, getattr(config, setting)))
    config.substitutions.extend(_triples(llvm))
    config.substitutions.extend((f"%std_cxx{span}", _standard(span)) for span in _STANDARD_RANGES)


def _triples(llvm: LLVMConfig) -> list[tuple[str, str]]:
    target, host = llvm.config.target_triple, llvm.config.host_triple
    itanium = microsoft = host_option = ""
    if target:
        itanium, microsoft = llvm.make_itanium_abi_triple(target), llvm.make_msabi_triple(target)
        if release.current() >= 21:
            itanium = llvm.normalize_triple(itanium)
    else:
        llvm.lit_config.note("there is no default target triple, so some tests may fail")
    if host and host != "@LLVM_HOST_TRIPLE@":
        host_option = f"--target={llvm.make_itanium_abi_triple(host)}"
    return [
        ("%itanium_abi_triple", itanium),
        ("%ms_abi_triple", microsoft),
        ("%target_itanium_abi_host_triple", host_option),
    ]


def _standard(span: str) -> str:
    """The newest standard of a range, or LIT_CLANG_STD_GROUP steps back from it, in a circle."""
    first, last = span.split("-")
    years = list(_STANDARDS)
    choices = years[years.index(first) : years.index(last or years[-1]) + 1]
    steps = int(os.environ.get("LIT_CLANG_STD_GROUP", "0"))
    return f"-std=c++{_STANDARDS[choices[-1 - steps % len(choices)]]}"


def add_clang(llvm: LLVMConfig, flags: Sequence[str]) -> None:
    clang = llvm.config.clang
    headers = llvm.get_clang_builtin_include_dir(clang)
    # Before LLVM 21, the static analyzer's format chose a solver through `%analyze`.
    solver = ["%analyze"] if release.current() < 21 else []
    commands = {
        "%clang": [clang],
        "%clang_analyze_cc1": ["%clang_cc1", "-analyze", *solver, "-setup-static-analyzer"],
        "%clang_cc1": [clang, "-cc1", "-internal-isystem", headers, "-nostdsysteminc"],
        "%clang_cpp": [clang, "--driver-mode=cpp"],
        "%clang_cl": [clang, "--driver-mode=cl"],
        "%clang_dxc": [clang, "--driver-mode=dxc"],
        "%clangxx": [clang, "--driver-mode=g++"],
    }
    llvm.add_tool_substitutions(
        [ToolSubst(key, " ".join([*words, *flags])) for key, words in commands.items()]
    )
    llvm.config.substitutions.append(("%resource_dir", headers))
    llvm.config.available_features.add("clang")


def forbid_bare_clang(config: Any) -> None:
    """Make a test fail, with the reason as its command, if it would run some other Clang."""
    for bare, proper in _BARE_CLANG.items():
        advice = f"\"*** Do not use '{bare}' in tests, use '{proper}'. ***\""
        config.substitutions.append((f" {bare} ".replace("+", r"\+"), advice))
    for mode in ("cc1", "cpp", "cl"):
        advice = f"\"*** invalid substitution, use '%clang_{mode}'. ***\""
        config.substitutions.append((f" %clang-{mode} ", advice))


def add_linkers(
    llvm: LLVMConfig, additional_tool_dirs: Sequence[str], required: bool, use_installed: bool
) -> bool:
    folders = tool_folders(llvm.config, "lld", additional_tool_dirs)
    _add_search_paths(llvm, folders, ["lld"])
    tools = []
    for name in _LINKERS:
        path = llvm.use_llvm_tool(
            name, required=required, search_paths=folders, use_installed=use_installed
        )
        if path:
            tools.append(_linker(name, path))
            llvm.config.available_features.add(name)
    llvm.add_tool_substitutions(tools)
    return len(tools) == len(_LINKERS)


def _linker(name: str, path: str) -> ToolSubst:
    if release.current() < 22:
        return ToolSubst(name.replace(".", r"\."), path)
    # Newer suites also use the name as a value, after `=` or `-flavor`.
    pattern = rf"\b(?<![-.^/\\<=])(?<!-flavor\s){re.escape(name)}\b(?![-.])"
    return ToolSubst(pattern, path, verbatim=True)
