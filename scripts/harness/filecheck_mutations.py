"""Seeded damage to a recorded FileCheck call: to its input, its check lines or its options."""

import re
from collections.abc import Callable
from pathlib import Path
from random import Random

from .filecheck_calls import Call

DIRECTIVE = re.compile(
    rb"(\s*[;#/]+\s*[\w-]+?)(-(?:NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-\d+))?:(.*)"
)
WORD = re.compile(rb"\w+")


def _words(text: str) -> list[str]:
    return text.split()


SUFFIXES = _words(
    "-NEXT -SAME -NOT -NOT -DAG -DAG -LABEL -EMPTY -COUNT-2 -COUNT-1 -COUNT-0 -COUNT-x _NEXT "
    "-NEXT-NOT -NOT-DAG {LITERAL} -NEXT{LITERAL} -NXET"
)
OPTIONS = _words(
    "--match-full-lines --strict-whitespace --ignore-case --enable-var-scope -v -vv "
    "--allow-deprecated-dag-overlap --implicit-check-not=ret --implicit-check-not={{i[0-9]+}} "
    "--dump-input=always --dump-input=never --dump-input-context=1 --dump-input-filter=annotation "
    "--dump-input-filter=annotation-full --check-prefix=CHECK --allow-unused-prefixes -DV=i32 "
    "-D#N=32 -D#%x,H=255 --comment-prefixes=NOTE"
)
REGEX_PIECES = _words(
    r". . .* .* .+ [a-z] [a-z]+ [0-9]* [^,] [^,]+ [[:alnum:]]+ [[:space:]]* ^ $ (i|i3|i32) "
    r"(.|..) (%.*)? ([a-z]|[0-9])+ ()  [a-z0-9]{1,3} \. \d ( ) | * + ? { [ ] \ (.)\1 [[:<:]] [z-a]"
)
EXPRESSION_PIECES = _words(
    "N N N H @LINE 1 32 0x10 -2 08 + + - N+1 ( ) , add( mul(N,2) div(N,0) sub(N,H) max(N,3) "
    "%x, %d, %.2u, %#x, %#d, %.3, N: N: H: $G: V == : * 99999999999999999999"
)
STRAY_TEXT = ["{{", "}}", "[[", "]]", "]", "[", "\t", "  ", "\r", "\\", "é", "COM:", "$", "0", "x"]

LineEdit = Callable[[list[bytes], int, Random], None]


def mutate(call: Call, rng: Random, stem: Path) -> Call:
    """Writes a damaged copy of the call's files beside `stem`."""
    checks = Path(call.check_file).read_bytes().split(b"\n")
    output = Path(call.input_file).read_bytes().split(b"\n")
    options = list(call.options)
    # Damage that is close together interacts, as a definition and its use do.
    focus = rng.random()
    for _ in range(rng.choice([1, 1, 2, 3, 5])):
        directives = [i for i, line in enumerate(checks) if _is_directive(line)]
        roll = rng.random()
        if roll < 0.15:
            options.append(rng.choice(OPTIONS))
        elif roll < 0.45 or not directives:
            rng.choice(TEXT_EDITS)(output, rng.randrange(len(output)), rng)
        else:
            place = min(int(focus * len(directives)) + rng.randrange(3), len(directives) - 1)
            rng.choice(TEXT_EDITS + DIRECTIVE_EDITS * 3)(checks, directives[place], rng)
    check_file, input_file = stem.with_suffix(".check"), stem.with_suffix(".input")
    check_file.write_bytes((b"\r\n" if rng.random() < 0.03 else b"\n").join(checks))
    input_file.write_bytes((b"\r\n" if rng.random() < 0.03 else b"\n").join(output))
    return Call(options, str(check_file), str(input_file))


def _is_directive(line: bytes) -> bool:
    return bool(DIRECTIVE.match(line)) and b"RUN:" not in line and b"NOTE:" not in line


def _delete(lines: list[bytes], at: int, _: Random) -> None:
    lines[at : at + 1] = [] if len(lines) > 1 else [b""]


def _repeat(lines: list[bytes], at: int, _: Random) -> None:
    lines.insert(at, lines[at])


def _swap(lines: list[bytes], at: int, _: Random) -> None:
    lines[at - 1], lines[at] = lines[at], lines[at - 1]


def _insert_line(lines: list[bytes], at: int, rng: Random) -> None:
    lines.insert(at, rng.choice([b"", rng.choice(lines)]))


def _join(lines: list[bytes], at: int, _: Random) -> None:
    lines[at : at + 2] = [b"".join(lines[at : at + 2])]


def _mistype(lines: list[bytes], at: int, rng: Random) -> None:
    line, column = lines[at], rng.randint(0, len(lines[at]))
    stray = rng.choice([b"", rng.choice(STRAY_TEXT).encode(), line[column : column + 1].swapcase()])
    lines[at] = line[:column] + stray + line[column + rng.randrange(2) :]


def _change_suffix(lines: list[bytes], at: int, rng: Random) -> None:
    suffix = rng.choice(["", *SUFFIXES]).encode()
    for i in range(at, min(at + rng.choice([1, 1, 6]), len(lines))):
        if parts := DIRECTIVE.match(lines[i]):
            lines[i] = parts[1] + suffix + b":" + parts[3]


def _replace_word(lines: list[bytes], at: int, rng: Random, text: str) -> None:
    words = list(WORD.finditer(lines[at], lines[at].index(b":")))
    start, end = rng.choice(words).span() if words else (len(lines[at]), len(lines[at]))
    lines[at] = lines[at][:start] + text.encode() + lines[at][end:]


def _add_regex(lines: list[bytes], at: int, rng: Random) -> None:
    regex = "".join(rng.choices(REGEX_PIECES, k=rng.randint(1, 3)))
    forms = [f"{{{{{regex}}}}}", f"[[V:{regex}]]", f"[[V:{regex}]]{{{{.*}}}}[[V]]", "[[V]]"]
    _replace_word(lines, at, rng, rng.choice(forms))


def _add_number(lines: list[bytes], at: int, rng: Random) -> None:
    expression = "".join(rng.choices(EXPRESSION_PIECES, k=rng.randint(0, 3)))
    _replace_word(lines, at, rng, rng.choice(["[[#{}]]"] * 5 + ["[[@LINE{}]]"]).format(expression))


TEXT_EDITS: list[LineEdit] = [_delete, _repeat, _swap, _insert_line, _join, _mistype, _mistype]
DIRECTIVE_EDITS: list[LineEdit] = [_change_suffix, _add_regex, _add_number]
