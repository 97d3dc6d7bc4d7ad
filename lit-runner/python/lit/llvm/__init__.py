"""What LLVM-based projects share. A site configuration calls `initialize` first."""

from __future__ import annotations

from lit.llvm import config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from lit.LitConfig import LitConfig
    from lit.TestingConfig import TestingConfig

llvm_config: config.LLVMConfig | None = None


def initialize(lit_config: LitConfig, test_config: TestingConfig) -> None:
    global llvm_config
    llvm_config = config.LLVMConfig(lit_config, test_config)
