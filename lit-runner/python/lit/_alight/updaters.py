"""Calls the functions in `lit_config.test_updaters`, as `--update-tests` asks."""

from __future__ import annotations

from types import SimpleNamespace

from lit._alight.keywords import buildPdbgCommand

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from lit.Test import Test


def offer(
    updaters: Sequence[Callable[..., object]],
    test: Test,
    commands: Sequence[tuple[str, str]],
    failures: Sequence[dict[str, Any]],
) -> str | None:
    """What the updaters say that they did. The first to answer for a failed command is its last."""
    script = [buildPdbgCommand(label, command) for label, command in commands]
    reports = []
    for failure in failures:
        result = SimpleNamespace(
            command=SimpleNamespace(args=failure["args"], redirects=[]),
            stdout=failure["stdout"],
            stderr=failure["stderr"],
            exitCode=failure["status"],
            timeoutReached=False,
            outputFiles=[],
        )
        answers = (updater(result, test, script) for updater in updaters)
        if answer := next(filter(None, answers), None):
            reports.append(str(answer))
    return "\n".join(reports) or None
