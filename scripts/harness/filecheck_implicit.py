"""Spells out where Alight applies --implicit-check-not and LLVM does not: after a -DAG group."""

import re
from dataclasses import replace
from pathlib import Path

from .filecheck_calls import Call

NOTE = b"note: LLVM's FileCheck does not look"


def spelled_out(call: Call, path: Path) -> Call | None:
    """The call with a -NOT for each implicit check after each -DAG group, if that adds any."""
    patterns = _values(call.options, "implicit-check-not")
    if not patterns:
        return None
    prefixes = _listed(call.options, "check-prefix(?:es)?") or [b"CHECK"]
    comments = _listed(call.options, "comment-prefixes") or [b"COM", b"RUN"]
    head = re.compile(
        rb"(?<![\w-])(?:(?:%s):|(%s)(-(?:NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-\d+))?(?:\{LITERAL\})?:)"
        % (b"|".join(map(re.escape, comments)), b"|".join(map(re.escape, prefixes)))
    )
    pieces = re.split(rb"([\r\n])", Path(call.check_file).read_bytes())
    heads = [(at, found) for at, text in enumerate(pieces) if (found := head.search(text))]
    directives = [(at, found[1], found[2] == b"-DAG") for at, found in heads if found[1]]
    follower_is_dag = [is_dag for _, _, is_dag in directives[1:]] + [False]
    ends = [
        (at, prefix)
        for (at, prefix, is_dag), goes_on in zip(directives, follower_is_dag, strict=False)
        if is_dag and not goes_on
    ]
    if not ends:
        return None
    for at, prefix in ends:
        # A lone CR ends a directive but not a line, so @LINE keeps its values.
        pieces[at] += b"".join(b"\r%s-NOT:%s" % (prefix, pattern) for pattern in patterns)
    path.write_bytes(b"".join(pieces))
    return replace(call, check_file=str(path))


def _values(options: list[str], name: str) -> list[bytes]:
    values = []
    for word, following in zip(options, [*options[1:], ""], strict=False):
        if found := re.fullmatch(rf"--?{name}(?:=(.*))?", word, re.DOTALL):
            values.append((following if found[1] is None else found[1]).encode())
    return values


def _listed(options: list[str], name: str) -> list[bytes]:
    return [item for value in _values(options, name) for item in value.split(b",")]
