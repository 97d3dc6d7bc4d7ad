"""The conditions of REQUIRES, UNSUPPORTED and XFAIL, evaluated by the runner."""

from __future__ import annotations

from lit._alight import channel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


class BooleanExpression:
    @staticmethod
    def evaluate(string: str, variables: Iterable[str], triple: str = "") -> bool:
        """Whether `string` holds with these features. Raises ValueError if it is malformed."""
        features = [name for name in variables if isinstance(name, str)]
        return bool(channel.call("evaluate", condition=string, features=features, triple=triple))
