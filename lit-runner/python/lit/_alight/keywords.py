"""Keywords of a format's own. The runner reads the standard ones, and joins these ones' lines."""

from __future__ import annotations

import enum

from lit._alight import channel
from lit.BooleanExpression import BooleanExpression

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class ParserKind(enum.IntEnum):
    """What follows a keyword."""

    TAG = 0
    COMMAND = 1
    LIST = 2
    SPACE_LIST = 3
    BOOLEAN_EXPR = 4
    INTEGER = 5
    CUSTOM = 6
    DEFINE = 7
    REDEFINE = 8


class ExpandableScriptDirective:
    """A step of a script, and the lines that it came from."""

    def __init__(self, start_line_number: int, end_line_number: int, keyword: str, line: str):
        self.start_line_number = start_line_number
        self.end_line_number = end_line_number
        self.keyword = keyword
        self.text = line.rstrip()

    def needs_continuation(self) -> bool:
        return self.text.endswith("\\")

    def get_location(self) -> str:
        first, last = self.start_line_number, self.end_line_number
        return f"at line {first}" if first == last else f"from line {first} to {last}"


class CommandDirective(ExpandableScriptDirective):
    @property
    def command(self) -> str:
        return self.text

    @command.setter
    def command(self, text: str) -> None:
        self.text = text


class SubstDirective(ExpandableScriptDirective):
    def __init__(
        self, start_line_number: int, end_line_number: int, keyword: str, new_subst: bool, line: str
    ) -> None:
        super().__init__(start_line_number, end_line_number, keyword, line)
        self.new_subst = new_subst

    @property
    def name(self) -> str:
        return self.text.partition("=")[0].strip()

    @property
    def value(self) -> str:
        return self.text.partition("=")[2].strip()


def buildPdbgCommand(msg: str, cmd: str) -> str:
    """Put before a command the words by which the log names it."""
    return f"%dbg({msg}) {cmd}"


class IntegratedTestKeywordParser:
    """Collects what a test says after one keyword.

    A CUSTOM keyword's `parser` takes the line's number, its text and the value so far.
    """

    def __init__(
        self,
        keyword: str,
        kind: ParserKind,
        parser: Callable[[int, str, Any], Any] | None = None,
        initial_value: Any = None,
    ) -> None:
        self.kind = ParserKind(kind)
        endings = {ParserKind.TAG: ["."], ParserKind.CUSTOM: [":", "."]}.get(self.kind, [":"])
        if keyword[-1:] not in endings:
            wanted = "' or '".join(endings)
            raise ValueError(
                f"Keyword '{keyword}' of kind '{self.kind.name}' must end in '{wanted}'"
            )
        if (parser is None) == (self.kind is ParserKind.CUSTOM):
            raise ValueError("ParserKind.CUSTOM, and no other kind, takes a custom parser")
        self.keyword = keyword
        self.parser = parser or self._parse
        self.value = initial_value
        self.parsed_lines: list[tuple[int, str]] = []

    def getValue(self) -> Any:
        return self.value

    def parseLine(self, line_number: int, line: str) -> None:
        self.parsed_lines.append((line_number, line))
        try:
            self.value = self.parser(line_number, line, self.value)
        except ValueError as error:
            place = f"in {self.keyword} directive on test line {line_number}"
            raise ValueError(f"{error}\n{place}") from None

    def _parse(self, number: int, line: str, value: Any) -> Any:
        if self.kind is ParserKind.TAG:
            return not line.strip() or value
        # Several parsers may share one list, so it is extended in place.
        items = [] if value is None else value
        if self.kind is ParserKind.LIST:
            items += [item.strip() for item in line.split(",")]
        elif self.kind is ParserKind.SPACE_LIST:
            items += [word.strip() for word in line.split(" ") if word.strip()]
        elif self.kind is ParserKind.INTEGER:
            items.append(int(line))
        elif self.kind is ParserKind.BOOLEAN_EXPR:
            _add_conditions(items, line)
        else:
            self._add_step(items, number, line)
        return items

    def _add_step(self, steps: list[ExpandableScriptDirective], number: int, line: str) -> None:
        # To the runner, the keyword is the standard one of its kind.
        like = "RUN:" if self.kind is ParserKind.COMMAND else f"{self.kind.name}:"
        last = steps[-1] if steps and steps[-1].keyword == self.keyword else None
        known = last and (like, last.start_line_number, last.end_line_number, last.text)
        joined = channel.call("join", last=known, next=(like, number, number, line))
        text = joined[-1][-1]
        if last and len(joined) == 1:
            last.text, last.end_line_number = text, number
        elif self.kind is ParserKind.COMMAND:
            command = buildPdbgCommand(f"{self.keyword} at line {number}", text)
            steps.append(CommandDirective(number, number, self.keyword, command))
        else:
            is_new = self.kind is ParserKind.DEFINE
            steps.append(SubstDirective(number, number, self.keyword, is_new, text))


def _add_conditions(conditions: list[str], line: str) -> None:
    start = conditions.pop() if conditions and conditions[-1].endswith("\\") else None
    for condition in channel.call("conditions", open=start, text=line):
        if condition != "*" and not condition.endswith("\\"):
            BooleanExpression.evaluate(condition, [])  # For the syntax error, if there is one.
        conditions.append(condition)
