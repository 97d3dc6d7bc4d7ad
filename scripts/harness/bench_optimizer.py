"""The benchmark's rows for the bundled optimizer. Times are CPU time of whole processes."""

from pathlib import Path

from .bench_suites import Comparison
from .usage import measure

# Each step leaves instcombine something to fold and something to keep.
STEP = """  %a{n} = add i32 %v{n}, 3
  %b{n} = add i32 %a{n}, 4
  %c{n} = xor i32 %b{n}, %y
  %v{next} = mul i32 %c{n}, 3
"""


def against_opt(alight: str, opt: Path, folder: Path) -> Comparison:
    """One process for each file that both accept, taking turns."""
    commands = (
        [str(opt), "-passes=instcombine<no-verify-fixpoint>"],
        [alight, "opt", "-passes=instcombine"],
    )
    pairs = []
    for file in sorted(folder.glob("*.ll")):
        usages = [measure([*command, "-S", str(file)]) for command in commands]
        if not any(usage.status for usage in usages):
            pairs.append([usage.seconds for usage in usages])
    theirs, ours = (sum(side) for side in zip(*pairs, strict=True))
    return Comparison(f"instcombine on {len(pairs)} files", "opt", theirs, ours)


def growth(alight: str, scratch: Path, instructions: int) -> str:
    seconds = []
    for size in (instructions // 10, instructions):
        steps = size // STEP.count("\n")
        body = "".join(STEP.format(n=n, next=n + 1) for n in range(steps))
        file = scratch / "long.ll"
        file.write_text(f"define i32 @f(i32 %v0, i32 %y) {{\n{body}  ret i32 %v{steps}\n}}\n")
        usage = measure([alight, "opt", "-passes=instcombine", "-S", str(file)])
        if usage.status != 0:
            raise SystemExit(f"instcombine on {size} instructions: Alight exits {usage.status}")
        seconds.append(usage.seconds)
    ratio = f"{seconds[1] / seconds[0]:.1f}x the time of a tenth"
    return f"instcombine on {instructions} instructions takes {seconds[1]:.2f} s, {ratio}"
