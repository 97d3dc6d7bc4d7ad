"""Runs lit or Alight over a suite, and reads back each test's verdict and the time taken."""

import json
import subprocess
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

Verdicts = dict[str, str]
DIFFERENCES_SHOWN = 50


@dataclass(frozen=True)
class SuiteRun:
    verdicts: Verdicts
    seconds: float
    log: str


def read_verdicts(report: Path) -> Verdicts:
    tests = json.loads(report.read_text())["tests"]
    return {test["name"]: test["code"] for test in tests if test["code"] != "EXCLUDED"}


def run_suite(command: list[str]) -> SuiteRun:
    """`command` is a runner with its options and paths."""
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch) / "report.json"
        start = time.perf_counter()
        done = subprocess.run(
            [*command, "-s", "--no-progress-bar", "-o", str(report)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            check=False,
        )
        seconds = time.perf_counter() - start
        if not report.exists():
            raise SystemExit(f"{command[0]} wrote no report:\n{done.stdout}")
        return SuiteRun(read_verdicts(report), seconds, done.stdout)


def agree(reference: Verdicts, ours: Verdicts) -> bool:
    """Prints the tests whose verdicts differ. Two runs of no tests do not count as agreeing."""
    names = sorted(reference.keys() | ours.keys())
    different = [name for name in names if reference.get(name) != ours.get(name)]
    for name in different[:DIFFERENCES_SHOWN]:
        print(f"{name}: lit {reference.get(name, 'absent')}, Alight {ours.get(name, 'absent')}")
    if different:
        print(f"{len(different)} of {len(names)} verdicts differ")
    return bool(names) and not different


def tally(verdicts: Verdicts) -> str:
    return ", ".join(f"{count} {code}" for code, count in Counter(verdicts.values()).most_common())


def sample(every: int) -> list[str]:
    """Options with which both runners pick the same `every`th test."""
    return ["--order=lexical", f"--num-shards={every}", "--run-shard=1"] if every > 1 else []
