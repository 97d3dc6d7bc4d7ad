"""The benchmark's rows for the bundled optimizer. Times are CPU time of whole processes."""

import resource
import subprocess
from pathlib import Path

from .bench_suites import Comparison

# Each step leaves instcombine something to fold and something to keep.
STEP = """  %a{n} = add i32 %v{n}, 3
  %b{n} = add i32 %a{n}, 4
  %c{n} = xor i32 %b{n}, %y
  %v{next} = mul i32 %c{n}, 3
"""


def _cpu_seconds(command: list[str], file: Path) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    quiet = subprocess.DEVNULL
    subprocess.run([*command, "-S", str(file)], stdout=quiet, stderr=quiet, check=True)
    return spent() - before


def against_opt(alight: str, opt: Path, folder: Path) -> Comparison:
    """One process for each file that both accept, taking turns."""
    commands = (
        [str(opt), "-passes=instcombine<no-verify-fixpoint>"],
        [alight, "opt", "-passes=instcombine"],
    )
    pairs = []
    for file in sorted(folder.glob("*.ll")):
        try:
            pairs.append([_cpu_seconds(command, file) for command in commands])
        except subprocess.CalledProcessError:
            continue
    theirs, ours = (sum(side) for side in zip(*pairs, strict=True))
    return Comparison(f"instcombine on {len(pairs)} files", "opt", theirs, ours)


def growth(alight: str, scratch: Path, instructions: int) -> str:
    seconds = []
    for size in (instructions // 10, instructions):
        steps = size // STEP.count("\n")
        body = "".join(STEP.format(n=n, next=n + 1) for n in range(steps))
        file = scratch / "long.ll"
        file.write_text(f"define i32 @f(i32 %v0, i32 %y) {{\n{body}  ret i32 %v{steps}\n}}\n")
        seconds.append(_cpu_seconds([alight, "opt", "-passes=instcombine"], file))
    ratio = f"{seconds[1] / seconds[0]:.1f}x the time of a tenth"
    return f"instcombine on {instructions} instructions takes {seconds[1]:.2f} s, {ratio}"
