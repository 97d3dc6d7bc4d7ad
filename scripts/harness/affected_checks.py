"""Asks Alight which tests a change affects, and checks the answer by running the others."""

import statistics
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from .suite_runs import SuiteRun, Verdicts, run_suite


@dataclass(frozen=True)
class RecordedSuite:
    """`options` name the tests. No run leaves times, from which Alight would learn of failures."""

    alight: str
    options: list[str]
    record: Path

    def command(self, *more: str) -> list[str]:
        fixed = ["--skip-test-time-recording", "--diagnostic-level=error"]
        return [self.alight, "run", *fixed, *self.options, *more]

    def run_affected(self) -> SuiteRun:
        return run_suite(self.command("--affected", f"--affected-record={self.record}"))

    def affected(self) -> set[str]:
        flags = ["--affected", f"--affected-record={self.record}", "--show-tests"]
        lines = subprocess.check_output(self.command(*flags), text=True).splitlines()
        return {line.strip() for line in lines if " :: " in line}


@dataclass
class Tally:
    """How a series of changes came out."""

    changes: int = 0
    noticed: int = 0
    altered: int = 0
    misses: int = 0
    shares: list[float] = field(default_factory=list)

    def add(self, change: str, tests: set[str], chosen: set[str], altered: set[str]) -> None:
        """Of the `tests` that passed before, `change` has `altered` the verdicts of some."""
        self.changes += 1
        self.noticed += bool(altered)
        self.altered += len(altered)
        self.misses += len(altered - chosen)
        self.shares.append(len(chosen & tests) / len(tests))
        for test in sorted(altered - chosen):
            print(f"MISSED {test} after {change}", flush=True)

    def conclude(self) -> None:
        """A series in which no verdict changed has shown nothing, and fails too."""
        shares = [share for share in self.shares if share] or [0.0]
        print(
            f"{self.changes} changes, of which {self.noticed} altered {self.altered} verdicts; "
            f"{self.misses} missed. A change that affects any test runs a median of "
            f"{statistics.median(shares):.1%} and a mean of {statistics.mean(shares):.1%}."
        )
        if self.misses or not self.altered:
            raise SystemExit(1 if self.misses else "no verdict was altered")


def passed(verdicts: Verdicts) -> set[str]:
    return {name for name, code in verdicts.items() if code in ("PASS", "XFAIL")}


def altered(before: Verdicts, after: Verdicts) -> set[str]:
    return {name for name in passed(before) if after[name] != before[name]}
