"""The features that describe the machine, the target and how LLVM was built."""

from __future__ import annotations

import os
import re
import sys

_SYSTEMS = {
    "aix": "aix",
    "cygwin": "cygwin",
    "darwin": "darwin",
    "freebsd": "freebsd",
    "linux": "linux",
    "netbsd": "netbsd",
    "sunos": "solaris",
    "win32": "windows",
    "zos": "zos",
}

_SANITIZERS = {
    "address": "asan",
    "hwaddress": "hwasan",
    "memory": "msan",
    "memorywithorigins": "msan",
    "thread": "tsan",
    "undefined": "ubsan",
}

# A setting of the site configuration, and the feature that it turns on.
_SWITCHES = {"have_zlib": "zlib", "have_zstd": "zstd", "reverse_iteration": "reverse_iteration"}

# How a triple starts, what follows somewhere in it, and the feature. The first match counts.
_ARCHITECTURES = [
    ("x86_64", "", "target-x86_64"),
    ("aarch64", "", "target-aarch64"),
    ("arm64", "", "target-aarch64"),
    ("arm", "", "target-arm"),
    ("ppc64le", "-linux", "target=powerpc64le-linux"),
    ("riscv64-", "-elf", "target-riscv64"),
    ("riscv32-", "-elf", "target-riscv32"),
    ("loongarch64", "", "target-loongarch64"),
]


def user_is_root() -> bool:
    return hasattr(os, "getuid") and os.getuid() == 0


def of_machine() -> set[str]:
    systems = {f"system-{name}" for key, name in _SYSTEMS.items() if sys.platform.startswith(key)}
    links = set() if sys.platform == "win32" else {"symlinks"}
    return systems | links | (set() if user_is_root() else {"non-root-user"})


def of_build(config: object) -> set[str]:
    sanitizers = (getattr(config, "llvm_use_sanitizer", "") or "").lower().split(";")
    features = {_SANITIZERS[name] for name in sanitizers if name in _SANITIZERS}
    return features | {name for key, name in _SWITCHES.items() if getattr(config, key, None)}


def of_triples(host: str | None, target: str | None) -> set[str]:
    features = {f"host={host}", f"target={target}"}
    if not target:
        return features
    if host == target:
        features.add("native")
    if target.startswith("x86_64"):
        features.update(f"x86_64{system}" for system in ("-apple", "-linux") if system in target)
    for start, later, feature in _ARCHITECTURES:
        if target.startswith(start) and later in target[len(start) :]:
            return features | {feature}
    return features | ({"target-x86"} if re.match("i.86", target) else set())
