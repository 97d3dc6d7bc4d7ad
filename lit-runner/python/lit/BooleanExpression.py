"""The conditions of REQUIRES, UNSUPPORTED and XFAIL, for formats written in Python.

Suites subclass the parser to change what a name or an operator means, so its steps keep lit's
names. Each `parse` method starts at `token`, moves past what it reads, and sets `value`.
"""

from __future__ import annotations

import operator
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

_OPERATORS = ("(", ")", "!", "&&", "||")
_BRACED_REGEX = r"\{\{(.+?)\}\}"
_TOKEN = rf"\s*([()!]|&&|\|\||(?:[-+=.\w]|{_BRACED_REGEX})+)\s*"


class BooleanExpression:
    END = object()

    def __init__(self, string: str, variables: Iterable[str], triple: str = "") -> None:
        self.tokens = self.tokenize(string)
        self.variables = {"true", *variables}
        self.triple = triple
        self.token: Any = None
        self.value: Any = None

    @staticmethod
    def evaluate(string: str, variables: Iterable[str], triple: str = "") -> bool:
        """Whether `string` holds with these features. Raises ValueError if it is malformed."""
        try:
            return bool(BooleanExpression(string, variables, triple).parseAll())
        except (ValueError, re.error, RecursionError) as error:
            raise ValueError(f"{error}\nin expression: {string!r}") from None

    @staticmethod
    def tokenize(string: str) -> Iterator[Any]:
        pattern, at = re.compile(_TOKEN, re.ASCII), 0
        while found := pattern.match(string, at):
            yield found[1]
            at = found.end()
        if at < len(string):
            raise ValueError(f"couldn't parse text: {string[at:]!r}")
        yield BooleanExpression.END

    @staticmethod
    def isMatchExpression(token: object) -> bool:
        return token not in (*_OPERATORS, BooleanExpression.END)

    def quote(self, token: object) -> str:
        return "<end of expression>" if token is self.END else repr(token)

    def accept(self, t: object) -> bool:
        is_next: bool = self.token == t
        if is_next:
            self._advance()
        return is_next

    def expect(self, t: object) -> None:
        if not self.accept(t):
            raise self._unexpected(self.quote(t))

    def parseAll(self) -> Any:
        self._advance()
        self.parseOR()
        self.expect(self.END)
        return self.value

    def parseOR(self) -> None:
        self._fold("||", self.parseAND, operator.truth)

    def parseAND(self) -> None:
        self._fold("&&", self.parseNOT, operator.not_)

    def parseNOT(self) -> None:
        if self.isMatchExpression(self.token):
            self.parseMATCH()
        elif self.accept("("):
            self.parseOR()
            self.expect(")")
        elif self.accept("!"):
            self.parseNOT()
            self.value = not self.value
        else:
            raise self._unexpected("'!', '(', '{{', or identifier")

    def parseMATCH(self) -> None:
        # Plain text and regexes alternate.
        pieces = re.split(_BRACED_REGEX, self.token)
        if len(pieces) == 1:
            self.value = self.token in self.variables or self.token in self.triple
        else:
            pieces[::2] = map(re.escape, pieces[::2])
            pattern = re.compile("".join(f"(?:{piece})" for piece in pieces))
            self.value = any(isinstance(v, str) and pattern.fullmatch(v) for v in self.variables)
        self._advance()

    def _fold(
        self, symbol: str, operand: Callable[[], None], decides: Callable[[Any], bool]
    ) -> None:
        """Read every operand. The value is that of the first which `decides`, or of the last."""
        values: list[Any] = []
        while not values or self.accept(symbol):
            operand()
            values.append(self.value)
        self.value = next(filter(decides, values), values[-1])

    def _advance(self) -> None:
        self.token = next(self.tokens, self.END)

    def _unexpected(self, wanted: str) -> ValueError:
        return ValueError(f"expected: {wanted}\nhave: {self.quote(self.token)}")
