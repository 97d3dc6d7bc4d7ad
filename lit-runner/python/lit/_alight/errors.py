"""Turns what a suite's Python code raised into text for its author."""

from __future__ import annotations

import os

PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


def traceback_text(error: BaseException) -> str:
    """The traceback, starting at the first frame that is the suite's own."""
    import traceback

    frame = error.__traceback__
    while frame and frame.tb_frame.f_code.co_filename.startswith(PACKAGE):
        frame = frame.tb_next
    if frame is None and not isinstance(error, SyntaxError):
        frame = error.__traceback__
    return "".join(traceback.format_exception(type(error), error, frame))


def line_in(path: str, error: BaseException) -> int:
    """The last line of `path` that was running when `error` was raised."""
    if isinstance(error, SyntaxError) and error.filename == path:
        return error.lineno or 1
    line = 1
    frame = error.__traceback__
    while frame:
        if frame.tb_frame.f_code.co_filename == path:
            line = frame.tb_lineno
        frame = frame.tb_next
    return line
