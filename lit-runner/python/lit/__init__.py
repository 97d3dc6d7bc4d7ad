"""Alight's stand-in for LLVM's `lit` package: what configurations and formats use.

Modules here import as little as they can, because every run waits for them.
"""

from __future__ import annotations

import sys

from lit._alight import missing, release

_MODULES = {
    "BooleanExpression",
    "LitConfig",
    "Test",
    "TestRunner",
    "TestingConfig",
    "formats",
    "llvm",
    "main",
    "util",
}


def __getattr__(name: str) -> object:
    # Under lit, `import lit` is enough to reach its modules, as the runner has loaded them.
    if name in _MODULES:
        __import__(f"lit.{name}")
        return sys.modules[f"lit.{name}"]
    if name == "__versioninfo__":
        return (release.current(), 0, 0)
    if name == "__version__":
        return f"{release.current()}.0.0"
    raise missing.attribute("lit", name)
