"""Running tools on LLVM IR, and counting what comes of it."""

import argparse
import re
import subprocess
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

Case = TypeVar("Case")

TIME_LIMIT = 120
DEFINITION = re.compile(r'^define [^@\n]*(@"[^"]*"|@[\w.$-]+).*?^}', re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Finished:
    ok: bool
    output: bytes
    errors: str

    @property
    def text(self) -> str:
        return self.output.decode("latin-1")


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)


def run(command: Iterable[str | Path], stdin: bytes = b"") -> Finished:
    """A tool that outlasts the time limit has failed."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(
            words, input=stdin, capture_output=True, timeout=TIME_LIMIT, check=False
        )
    except subprocess.TimeoutExpired:
        return Finished(False, b"", f"still running after {TIME_LIMIT} s")
    return Finished(done.returncode == 0, done.stdout, done.stderr.decode(errors="replace"))


def definitions(module: str) -> dict[str, str]:
    """The text of each function that a printed module defines, by its name with the `@`."""
    return {found[1]: found[0] for found in DEFINITION.finditer(module)}


def add_common_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("alight", type=Path, help="the Alight binary")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth file")
    parser.add_argument("--jobs", type=int, default=2, metavar="N")


def sample_files(paths: Iterable[Path], every: int) -> list[Path]:
    """The .ll files in folders, at any depth, and any files that are named themselves."""
    found = [
        file for path in paths for file in (sorted(path.rglob("*.ll")) if path.is_dir() else [path])
    ]
    return found[::every]


def tally_all(check: Callable[[Case], Tally], cases: Iterable[Case], jobs: int) -> Tally:
    """Checks each case, and prints each problem as it is found."""
    total = Tally()
    with ThreadPoolExecutor(jobs) as pool:
        for tally in pool.map(check, cases):
            total.counts.update(tally.counts)
            total.problems += tally.problems
            for problem in tally.problems:
                print(problem.rstrip(), flush=True)
    return total
