"""Asks an installed LLVM about itself, and sets up LLVM's tests to run with it."""

import subprocess
from pathlib import Path

from .projects import write_lit_toml

# Those of LLVM's own configuration that the tests of FileCheck use.
SUBSTITUTIONS = {
    "%ProtectFileCheckOutput": "env -u FILECHECK_OPTS",
    "%errc_ENOENT": "'No such file or directory'",
}


def llvm_setting(llvm_config: str | Path, flag: str) -> str:
    return subprocess.check_output([llvm_config, flag], text=True).strip()


def target_features(llvm_config: str | Path) -> list[str]:
    targets = llvm_setting(llvm_config, "--targets-built").lower().split()
    return [f"{target}-registered-target" for target in targets]


def write_llvm_suite(folder: Path, tests: Path, llvm_config: str) -> None:
    """Writes into `folder` a lit.toml for `tests`, a copy of some of llvm/test."""
    write_lit_toml(
        folder,
        name="LLVM",
        source_root=str(tests.resolve()),
        suffixes=[".ll", ".txt"],
        excludes=["tools"],
        path=[llvm_setting(llvm_config, "--bindir")],
        features=target_features(llvm_config),
        substitutions=SUBSTITUTIONS,
    )
