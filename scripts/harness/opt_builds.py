"""Stands in for rebuilding LLVM: links `opt` in another order, and damages one function or table."""

import argparse
import random
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

RETURN_ZERO = bytes.fromhex("31c0c3")


@dataclass(frozen=True)
class Symbol:
    name: str
    offset: int
    size: int
    is_function: bool


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("alight", help="the binary")
    parser.add_argument("tests", help="llvm/test/Transforms, in a build folder that uses OPT")
    parser.add_argument("opt", type=Path, help="the suite's opt, which is overwritten")
    parser.add_argument(
        "--link", required=True, help="takes PROGRAM [--shuffle SEED], and links opt"
    )
    parser.add_argument("--every", type=int, default=1, help="use only each Nth test")
    parser.add_argument("--seed", type=int, default=1)


def link(linker: str, program: Path, shuffle: int | None = None) -> None:
    program.unlink(missing_ok=True)
    subprocess.run([linker, program, *([f"--shuffle={shuffle}"] if shuffle else [])], check=True)


def symbols(program: Path) -> list[Symbol]:
    """Functions and constant tables, in order of name."""

    def rows(option: str) -> list[list[str]]:
        listing = subprocess.check_output(["readelf", "-W", option, program], text=True)
        return [line.replace("[", " ").replace("]", " ").split() for line in listing.splitlines()]

    sections = (row for row in rows("-S") if row[1:2] in ([".text"], [".rodata"]))
    shifts = {row[0]: int(row[4], 16) - int(row[3], 16) for row in sections}
    found = [
        Symbol(row[7], int(row[1], 16) + shifts[row[6]], int(row[2], 0), row[3] == "FUNC")
        for row in rows("-s")
        if len(row) == 8 and row[6] in shifts and row[2] != "0"
    ]
    return sorted(found, key=lambda symbol: (symbol.name, symbol.size))


def draw(among: list[Symbol], is_function: bool, pattern: str, rng: random.Random) -> Symbol:
    """Functions are weighted by their size, as edits are."""
    named = re.compile(pattern).search
    fit = [each for each in among if each.is_function == is_function and named(each.name)]
    fit = [each for each in fit if each.size >= len(RETURN_ZERO)]
    return rng.choices(fit, [each.size if is_function else 1 for each in fit])[0]


def damage(program: Path, symbol: Symbol, rng: random.Random) -> bytes:
    """Makes a function return 0, or flips bits all over a table. Returns what it held."""
    with program.open("r+b") as file:
        file.seek(symbol.offset)
        original = file.read(symbol.size)
    flipped = bytes(byte ^ (rng.random() < 0.25) for byte in original[1:])
    write(
        program, symbol, RETURN_ZERO if symbol.is_function else bytes([original[0] ^ 1]) + flipped
    )
    return original


def write(program: Path, symbol: Symbol, content: bytes) -> None:
    with program.open("r+b") as file:
        file.seek(symbol.offset)
        file.write(content)
