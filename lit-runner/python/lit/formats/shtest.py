"""The format of tests that are made of RUN lines."""

from __future__ import annotations

from lit.formats.base import FileBasedTest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from lit.LitConfig import LitConfig
    from lit.Test import Result, Test


class ShTest(FileBasedTest):
    """The runner runs this very class by itself; the methods here are for subclasses."""

    def __init__(
        self,
        execute_external: bool = False,
        extra_substitutions: Sequence[tuple[str, Any]] | None = None,
        preamble_commands: Sequence[str] | None = None,
        force_execute_external: bool = False,
    ) -> None:
        # `force_execute_external` only lifts lit 23's refusal of bash, which Alight never refuses.
        self.execute_external = execute_external
        self.extra_substitutions = [] if extra_substitutions is None else extra_substitutions
        self.preamble_commands = [] if preamble_commands is None else preamble_commands

    def execute(self, test: Test, litConfig: LitConfig) -> Result:
        import lit.TestRunner

        return lit.TestRunner.executeShTest(
            test, litConfig, self.execute_external, self.extra_substitutions, self.preamble_commands
        )
