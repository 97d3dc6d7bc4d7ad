"""Restates a script over bit vectors as one over whole numbers, where products keep their laws.

Each vector becomes two numbers, its unsigned and its signed reading. A bitwise operation becomes an
unknown that is merely bounded. So the new script has every solution of the old one and perhaps more:
only its having none proves anything.
"""

import re
from dataclasses import dataclass

DECLARATION = re.compile(r"\(declare-const (\w+) (?:Bool|\(_ BitVec (\d+)\))\)")
DEFINITION = re.compile(r"\(define-fun (\w+) \(\) (?:Bool|\(_ BitVec (\d+)\)) (.*)\)")
WORD = re.compile(r"\(_ [^)]*\)|[^\s()]+")
ORDERS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}
ARITHMETIC = {"add": "+", "sub": "-", "mul": "*"}


@dataclass(frozen=True)
class Number:
    unsigned: str
    signed: str
    width: int

    def read(self, sign: str) -> str:
        return self.signed if sign == "s" else self.unsigned


def fits(formula: str, sign: str, width: int) -> str:
    half = 1 << (width - 1)
    low, high = (f"(- {half})", half) if sign == "s" else ("0", 2 * half)
    return f"(and (<= {low} {formula}) (< {formula} {high}))"


class Translation:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.numbers: dict[str, Number] = {}
        self.divisions: dict[tuple[str, str, bool], tuple[str, str]] = {}
        self.powers: dict[Number, str] = {}

    def unknown(self) -> str:
        name = f"n{len(self.lines)}"
        self.lines.append(f"(declare-const {name} Int)")
        return name

    def require(self, formula: str) -> None:
        self.lines.append(f"(assert {formula})")

    def fresh(self, width: int) -> Number:
        new = Number(self.unknown(), self.unknown(), width)
        self.require(fits(new.unsigned, "u", width))
        is_low = f"(< {new.unsigned} {1 << (width - 1)})"
        self.require(
            f"(= {new.signed} (ite {is_low} {new.unsigned} (- {new.unsigned} {1 << width})))"
        )
        return new

    def number(self, word: str) -> Number:
        if word in self.numbers:
            return self.numbers[word]
        value, width = map(int, re.findall(r"\d+", word))
        signed = f"(- {(1 << width) - value})" if value >> (width - 1) else str(value)
        return Number(str(value), signed, width)

    def wrap(self, result: Number, sign: str, exact: str) -> None:
        """The result is the exact one, less some multiple of the modulus."""
        wrapped = f"(+ {result.read(sign)} (* {1 << result.width} {self.unknown()}))"
        self.require(f"(= {exact} {wrapped})")
        self.require(f"(=> {fits(exact, sign, result.width)} (= {exact} {result.read(sign)}))")

    def divide(self, a: str, b: str, truncates: bool) -> tuple[str, str]:
        """The quotient and the remainder, which are open if the divisor is zero."""
        if (a, b, truncates) not in self.divisions:
            quotient, rest = self.divisions[a, b, truncates] = self.unknown(), self.unknown()
            sign = f"(ite (< {a} 0) (<= {rest} 0) (>= {rest} 0))" if truncates else f"(>= {rest} 0)"
            whole = f"(= {a} (+ (* {quotient} {b}) {rest}))"
            bounded = f"(< (abs {rest}) (abs {b})) (<= (abs {quotient}) (abs {a}))"
            self.require(f"(or (= {b} 0) (and {whole} {sign} {bounded}))")
        return self.divisions[a, b, truncates]

    def power(self, amount: Number) -> str:
        if amount.unsigned.isdigit():
            return str(1 << min(int(amount.unsigned), amount.width))
        if amount not in self.powers:
            power = self.powers[amount] = self.unknown()
            self.require(f"(and (<= 1 {power}) (<= {power} {1 << amount.width}))")
            self.require(
                f"(= (< {amount.unsigned} {amount.width}) (<= {power} {1 << (amount.width - 1)}))"
            )
            self.require(f"(= (= {amount.unsigned} 0) (= {power} 1))")
        return self.powers[amount]

    def test(self, function: str, words: list[str]) -> str:
        if not (words[-1] in self.numbers or words[-1].startswith("(_")):
            return f"({function} {' '.join(words)})"
        a, b = map(self.number, words)
        sign, rest = function[2:3], function[3:]
        if function in ("=", "distinct"):
            return f"({function} {a.unsigned} {b.unsigned})"
        if rest in ORDERS:
            return f"({ORDERS[rest]} {a.read(sign)} {b.read(sign)})"
        if function == "bvsdivo":
            return f"(and (= {a.unsigned} {1 << (a.width - 1)}) (= {b.signed} (- 1)))"
        exact = f"({ARITHMETIC[rest.removesuffix('o')]} {a.read(sign)} {b.read(sign)})"
        return f"(not {fits(exact, sign, a.width)})"

    def compute(self, function: str, words: list[str], result: Number) -> None:
        if function == "ite":
            yes, no = map(self.number, words[1:])
            self.require(f"(= {result.unsigned} (ite {words[0]} {yes.unsigned} {no.unsigned}))")
            return
        a, b, name = self.number(words[0]), self.number(words[-1]), function.removeprefix("bv")
        if name in (*ARITHMETIC, "shl", "neg"):
            for sign in "us":
                plain = "(- 1)" if name == "neg" else b.read(sign)
                operands = f"{a.read(sign)} {self.power(b) if name == 'shl' else plain}"
                self.wrap(result, sign, f"({ARITHMETIC.get(name, '*')} {operands})")
        elif name in ("udiv", "urem", "sdiv", "srem"):
            sign = name[0]
            exact = self.divide(a.read(sign), b.read(sign), sign == "s")[name.endswith("rem")]
            self.wrap(result, sign, exact)
        elif name in ("lshr", "ashr"):
            sign = "s" if name == "ashr" else "u"
            quotient = self.divide(a.read(sign), self.power(b), False)[0]
            self.require(f"(= {result.read(sign)} {quotient})")
        elif name == "not":
            self.require(f"(= {result.signed} (- (- {a.signed}) 1))")
        elif name == "and":
            self.require(
                f"(and (<= {result.unsigned} {a.unsigned}) (<= {result.unsigned} {b.unsigned}))"
            )
        elif "extend" in name:
            sign = "s" if "sign" in name else "u"
            self.require(f"(= {result.read(sign)} {a.read(sign)})")
        elif "extract" in name and name.endswith(" 0)"):
            for sign in "us":
                self.wrap(result, sign, a.read(sign))

    def add(self, line: str) -> None:
        if found := DECLARATION.fullmatch(line) or DEFINITION.fullmatch(line):
            name, width, *formula = found.groups()
            function, *words = WORD.findall(formula[0]) if formula else [""]
            if width:
                self.numbers[name] = self.fresh(int(width))
                if words:
                    self.compute(function, words, self.numbers[name])
            elif words:
                self.lines.append(f"(define-fun {name} () Bool {self.test(function, words)})")
            else:
                self.lines.append(line)
        elif not line.startswith("(set-logic"):
            self.lines.append(line)


def restate(script: str) -> str:
    translation = Translation()
    for line in script.splitlines():
        translation.add(line)
    return "\n".join(["(set-logic QF_NIA)", *translation.lines])
