"""Which release of lit a suite was written for, for the few places where releases conflict."""

from __future__ import annotations

import os
import re

OLDEST = 15
NEWEST = 23
OVERRIDE = "ALIGHT_LIT_VERSION"

_found: int | None = None
_searched: set[str] = set()


def current() -> int:
    """The release that the user named, else that of the suite's LLVM, else the newest."""
    named = os.environ.get(OVERRIDE)
    if not named:
        return _found or NEWEST
    if not named.isdigit() or not OLDEST <= int(named) <= NEWEST:
        raise ValueError(f"{OVERRIDE} must be from {OLDEST} to {NEWEST}, not {named!r}")
    return int(named)


def adopt(number: int) -> None:
    """Take the release that another interpreter has found."""
    global _found
    _found = number


def matched_triple(config: object) -> str:
    """In lit 15, any part of the target triple counts as a feature in XFAIL and UNSUPPORTED."""
    return str(getattr(config, "target_triple", "")) if current() <= 15 else ""


def notice_config(path: str) -> None:
    """Look above a configuration file for an LLVM source tree, which has a lit of its own."""
    global _found
    folder = os.path.dirname(os.path.abspath(path))
    while _found is None and folder not in _searched:
        _searched.add(folder)
        path = os.path.join(folder, "llvm/utils/lit/lit/__init__.py")
        _found = _release_in(path, rb"__versioninfo__ = \((\d+)")
        folder = os.path.dirname(folder)


def notice_llvm(tools_folder: str | None) -> None:
    """Take the release of the LLVM, built or installed, whose tools a suite uses."""
    global _found
    if _found is None and tools_folder:
        header = os.path.join(tools_folder, "../include/llvm/Config/llvm-config.h")
        _found = _release_in(header, rb"LLVM_VERSION_MAJOR (\d+)")


def _release_in(path: str, pattern: bytes) -> int | None:
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as source:
        match = re.search(pattern, source.read())
    return int(match[1]) if match else None
