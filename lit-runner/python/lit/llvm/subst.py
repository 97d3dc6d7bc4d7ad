"""Substitutions that turn a tool's name in a RUN line into the command that runs it."""

from __future__ import annotations

import os
import re

import lit.util

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from lit.llvm.config import LLVMConfig

# A key is punctuation such as `%`, then a name. Punctuation after the name is dropped.
_KEY = re.compile(r"(\W*)(\w(?:.*\w)?)")
# A pattern names a tool if it has one word between `\b`s, perhaps after a pipe.
_TOOL_PATTERN = re.compile(r"\\?(?P<pipe>\| |)\W+b(?P<name>\S+)\\b\W*")


class FindTool:
    """A program to look for, unless `-D name=command` gives it."""

    def __init__(self, name: str) -> None:
        self.name = name

    def resolve(self, config: LLVMConfig, dirs: str) -> str | None:
        command: str | None = config.lit_config.params.get(self.name)
        if command is None:
            command = lit.util.which(self.name, dirs)
        if command and self.name == "llc" and os.environ.get("LLVM_ENABLE_MACHINE_VERIFIER") == "1":
            return f"{command} -verify-machineinstrs"
        return command


class ToolSubst:
    """Replaces the word `key`, unless one of `pre` is before it or one of `post` after it.

    `command` is a string or a FindTool, by default for `key`. With `verbatim`, `key` is the whole
    pattern. For a tool that is not found, `unresolved` says whether to `warn` and guess its path,
    `ignore` it, `break` off its whole group, or make it `fatal`.
    """

    def __init__(
        self,
        key: str,
        command: object = None,
        pre: str | None = r".-^/\<",
        post: str | None = "-.",
        verbatim: bool = False,
        unresolved: str = "warn",
        extra_args: Sequence[str] | None = None,
        launcher: str | None = None,
    ) -> None:
        self.key = key
        self.command = FindTool(key) if command is None else command
        self.unresolved = unresolved
        self.extra_args = extra_args
        self.launcher = launcher
        self.was_resolved = False
        self.regex = key if verbatim else _none_of("?<!", pre) + _word(key) + _none_of("?!", post)

    def resolve(self, config: LLVMConfig, search_dirs: str) -> tuple[str, str, str | None] | None:
        """The pattern, the pipe that it consumes and the command; None to leave the tool out."""
        tool = _TOOL_PATTERN.fullmatch(self.regex)
        if not tool:
            return None
        find = self.command
        command = find.resolve(config, search_dirs) if isinstance(find, FindTool) else str(find)
        if command:
            before = [self.launcher] if self.launcher else []
            command = " ".join([*before, command, *(self.extra_args or ())])
        elif self.unresolved == "ignore":
            return None
        elif self.unresolved != "break":
            command = self._guess(config, tool["name"], search_dirs)
        self.was_resolved = bool(command)
        return self.regex, tool["pipe"], command

    def _guess(self, config: LLVMConfig, name: str, search_dirs: str) -> str:
        message = f"Did not find {name} in {search_dirs}"
        if self.unresolved == "fatal":
            config.lit_config.fatal(message)
        if self.unresolved != "warn":
            raise ValueError(
                f"unresolved must be warn, fatal, break or ignore: {self.unresolved!r}"
            )
        config.lit_config.note(message)
        return str(os.path.join(config.config.llvm_tools_dir, name))


def _none_of(look: str, characters: str | None) -> str:
    return f"({look}({'|'.join(map(re.escape, characters))}))" if characters else ""


def _word(key: str) -> str:
    parts = _KEY.match(key)
    if not parts:
        raise ValueError(f"the tool {key!r} has no name")
    return rf"{parts[1]}\b{parts[2]}\b"
