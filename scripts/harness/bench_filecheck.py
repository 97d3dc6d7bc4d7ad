"""The benchmark's FileCheck rows. Times are CPU time, user and system, of whole processes."""

import os
import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from .bench_suites import Comparison
from .filecheck_calls import Call
from .usage import Usage, measure

# With these, the first shape has 1 GB of input.
MOST_DIRECTIVES = 500_000


@dataclass(frozen=True)
class Growth:
    """Alight on one shape of work, at a tenth of a size and at that size."""

    work: str
    small: Usage
    large: Usage
    input_bytes: int
    directives: int

    def __str__(self) -> str:
        return (
            f"{self.work}: {self.directives} directives on {self.input_bytes / 1e6:.0f} MB take "
            f"{self.large.seconds:.2f} s, {self.large.seconds / self.small.seconds:.1f}x the time "
            f"of a tenth, and {self.large.peak_bytes / 1e6:.0f} MB of memory"
        )


def replay(command: list[str], call: Call) -> Usage:
    return measure([*command, call.check_file, *call.options], call.input_file, environment={})


def compare(work: str, alight: Path, reference: str, calls: list[Call], runs: int) -> Comparison:
    """Takes turns call by call, so that both programs meet the same load."""
    totals = []
    for _ in range(runs):
        pairs = [(replay([reference], c), replay([str(alight), "check"], c)) for c in calls]
        for call, (theirs, ours) in zip(calls, pairs, strict=True):
            if theirs.status != ours.status:
                raise SystemExit(f"{call}: FileCheck exits {theirs.status}, Alight {ours.status}")
        totals.append([sum(pair[side].seconds for pair in pairs) for side in (0, 1)])
    return Comparison(
        work, "FileCheck", *(statistics.median(side) for side in zip(*totals, strict=True))
    )


def real_calls(alight: Path, reference: str, calls: list[Call], runs: int) -> Comparison:
    return compare(f"{len(calls)} recorded calls", alight, reference, calls, runs)


def largest_calls(alight: Path, reference: str, calls: list[Call], runs: int) -> Comparison:
    largest = sorted(calls, key=Call.size)[-max(len(calls) // 20, 1) :]
    return compare(f"the largest {len(largest)} of them", alight, reference, largest, runs)


def regex_dag_group(alight: Path, reference: str, scratch: Path, runs: int) -> Comparison:
    call = _write(scratch, *_dag_group(800))
    return compare("800 regex CHECK-DAG lines", alight, reference, [call], runs)


def growth(alight: Path, scratch: Path) -> list[Growth]:
    rows = []
    for work, shape in SHAPES.items():
        usages = []
        for count in (MOST_DIRECTIVES // 10, MOST_DIRECTIVES):
            call = _write(scratch, *shape(count))
            usages.append(replay([str(alight), "check"], call))
            if usages[-1].status != 0:
                raise SystemExit(f"{work}: Alight exits {usages[-1].status}")
        rows.append(Growth(work, usages[0], usages[1], os.path.getsize(call.input_file), count))
        os.remove(call.input_file)
    return rows


Texts = tuple[Iterable[str], Iterable[str]]


def _write(scratch: Path, checks: Iterable[str], output: Iterable[str]) -> Call:
    call = Call([], str(scratch / "generated.check"), str(scratch / "generated.input"))
    for name, pieces in ((call.check_file, checks), (call.input_file, output)):
        with open(name, "w") as file:
            file.writelines(pieces)
    return call


def _functions(count: int) -> Texts:
    checks = (
        "CHECK-LABEL: @f{}(\nCHECK-NEXT: [[X:%.*]] = load i32, ptr [[P:%.*]], align 4\n"
        "CHECK-NOT: call\nCHECK: store i32 [[X]], ptr [[P]]\nCHECK-NEXT: ret void\n"
    )
    filler = "  %sum = add nuw nsw i32 %left, %right, !dbg !1234\n" * 195
    body = f"  %x = load i32, ptr %p, align 4\n{filler}  store i32 %x, ptr %p\n  ret void\n}}\n"
    numbers = range(count // 5)
    return map(checks.format, numbers), (f"define void @f{n}(ptr %p) {{\n{body}" for n in numbers)


def _dag_group(count: int) -> Texts:
    # A shuffled list would grow this process, whose peak memory its children inherit.
    order = (n * 7919 % count for n in range(count))
    return (
        (f"CHECK-DAG: {{{{%[a-z0-9]+}}}} = load i32, ptr {{{{.*}}}}@g{n},\n" for n in range(count)),
        (f"  %v{n} = load i32, ptr @g{n}, align 4\n" for n in order),
    )


def _equal_dags(count: int) -> Texts:
    numbers = range(count)
    return (f"CHECK-DAG: push [[R{n}:r[0-9]+]]\n" for n in numbers), map(
        "push r{}\n".format, numbers
    )


def _not_group(count: int) -> Texts:
    numbers = range(count)
    return map("CHECK-NOT: call @gone{}(\n".format, numbers), map(
        "call @kept{}()\n".format, numbers
    )


SHAPES: dict[str, Callable[[int], Texts]] = {
    "functions under labels": _functions,
    "one group of distinct regex CHECK-DAGs": _dag_group,
    "one group of equal CHECK-DAGs": _equal_dags,
    "one run of CHECK-NOTs": _not_group,
}
