"""Asks SMT solvers about a script over bit vectors. `pip install bitwuzla z3-solver` provides them."""

import importlib
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum

from .whole_numbers import restate

WIDE_UNKNOWN = re.compile(r"^\(declare-const ([cx]\w+) \(_ BitVec (\d\d)\)", re.MULTILINE)


class Verdict(Enum):
    IMPOSSIBLE = "unsat"
    POSSIBLE = "sat"
    UNDECIDED = "unknown"


@dataclass(frozen=True)
class Answer:
    verdict: Verdict
    values: dict[str, int] = field(default_factory=dict)


Solver = Callable[[str, float], Answer]


def by_bits(script: str, seconds: float) -> Answer:
    """Bitwuzla, which is the quicker at all but wide products and quotients."""
    bitwuzla = importlib.import_module("bitwuzla")
    options = bitwuzla.Options()
    options.set(bitwuzla.Option.PRODUCE_MODELS, True)
    options.set(bitwuzla.Option.TIME_LIMIT_PER, int(seconds * 1000))
    parser = bitwuzla.Parser(bitwuzla.TermManager(), options)
    parser.parse(script, True, False)
    solver = parser.bitwuzla()
    verdict = Verdict(str(solver.check_sat()))
    if verdict != Verdict.POSSIBLE:
        return Answer(verdict)
    values = {it.symbol(): solver.get_value(it).value(10) for it in parser.get_declared_funs()}
    return Answer(verdict, {name: int(value) for name, value in values.items()})


def by_integers(script: str, seconds: float) -> Answer:
    """Z3, on whole numbers. That script allows more than the original, so a solution says nothing."""
    z3 = importlib.import_module("z3")
    solver = z3.Solver(ctx=z3.Context())
    solver.set("timeout", int(seconds * 1000))
    solver.from_string(restate(script))
    return Answer(Verdict.IMPOSSIBLE if str(solver.check()) == "unsat" else Verdict.UNDECIDED)


def by_cases(script: str, seconds: float) -> Answer:
    """Bitwuzla on each value of an unknown that has few that matter: a shift amount, or a power of two."""
    deadline = time.monotonic() + 3 * seconds
    for name, digits in WIDE_UNKNOWN.findall(script):
        width = int(digits)
        powers = {sign * (1 << bit) % (1 << width) for bit in range(width) for sign in (1, -1)}
        for values in (range(width), sorted(powers)):
            cases = [f"(= {name} (_ bv{value} {width}))" for value in values]
            others = by_bits(f"{script}(assert (not (or {' '.join(cases)})))", seconds / 20)
            if others.verdict != Verdict.IMPOSSIBLE:
                continue
            for case in cases:
                left = deadline - time.monotonic()
                answer = by_bits(f"{script}(assert {case})", max(min(left, seconds / 4), 0.001))
                if answer.verdict == Verdict.POSSIBLE:
                    return answer
                if answer.verdict == Verdict.UNDECIDED:
                    break
            else:
                return others
    return Answer(Verdict.UNDECIDED)
