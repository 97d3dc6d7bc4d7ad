"""Seeded C programs without undefined behaviour, shaped to give every pass something to do.

`checksum()` hashes all that the program computes, and `main` prints it as a signed number.
"""

import random
import subprocess
from collections.abc import Callable

WIDTHS = (8, 16, 32, 64)
TYPES = tuple(f"{sign}{width}" for sign in "su" for width in WIDTHS)
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
ARRAY_LENGTH = 32
# Stands for the lane in a statement that is repeated for neighbouring elements.
LANE = "LANE"

PRELUDE = """\
typedef signed char s8; typedef short s16; typedef int s32; typedef long long s64;
typedef unsigned char u8; typedef unsigned short u16;
typedef unsigned u32; typedef unsigned long long u64;
typedef u8 bytes __attribute__((vector_size(16)));
typedef u16 words __attribute__((vector_size(16)));
typedef u64 halves __attribute__((vector_size(16)));
int printf(const char *, ...);
static u64 hash;
static void mix(u64 value) { hash = (hash ^ value ^ hash >> 29) * 0x9e3779b97f4a7c15ull; }
"""


class Generator:
    """Writes one program."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.variables: list[str] = []
        self.element = "u32"

    def constant(self) -> str:
        pick = self.random
        power = 1 << pick.randrange(pick.choice(WIDTHS))
        value = pick.choice(
            [0, 1, -1, power, power - 1, -power, pick.randrange(-20, 100), pick.getrandbits(64)]
        )
        return f"({pick.choice(TYPES)}){value % 2**64}ull"

    def leaf(self) -> str:
        roll = self.random.random()
        if roll < 0.25:
            return self.constant()
        if roll < 0.35:
            return f"{self.random.choice('pq')}[{self.random.randrange(8)}]"
        return self.random.choice(self.variables)

    def expression(self, depth: int) -> str:
        if depth <= 0:
            return self.leaf()
        forms: list[Callable[[str, str], str]] = [
            *[self.wrapping] * 4,
            self.never_overflowing,
            self.shift,
            self.division,
            self.comparison,
            self.choice,
            self.unary,
        ]
        left, right = (self.expression(depth - self.random.randint(1, 2)) for _ in range(2))
        text = self.random.choice(forms)(left, right)
        return (
            f"({self.random.choice(TYPES)})({text})" if self.random.random() < 0.3 else f"({text})"
        )

    def wrapping(self, a: str, b: str) -> str:
        kind = self.random.choice(["u32", "u64"])
        return f"({kind}){a} {self.random.choice('+-*&|^&|^')} ({kind}){b}"

    def never_overflowing(self, a: str, b: str) -> str:
        wide, narrow = self.random.choice([("s32", "s8"), ("s32", "s16"), ("s64", "s32")])
        return f"({wide})({narrow}){a} {self.random.choice('+-*')} ({narrow}){b}"

    def shift(self, a: str, b: str) -> str:
        width = self.random.choice([32, 64])
        amount = self.random.choice([str(self.random.randrange(width)), f"({b} & {width - 1})"])
        left = f"(u{width}){a} << {amount}"
        rotate = f"{left} | (u{width}){a} >> (-{amount} & {width - 1})"
        return self.random.choice([left, rotate, *(f"({s}{width}){a} >> {amount}" for s in "su")])

    def division(self, a: str, b: str) -> str:
        pick = self.random
        size = pick.choice(
            [pick.randint(2, 30), 1 << pick.randint(1, 20), pick.randint(2, 2**31 - 1)]
        )
        dividend, divisor = f"({pick.choice(TYPES)}){a}", pick.choice([size, size, -size])
        return pick.choice(
            [
                f"{dividend} / {divisor}",
                f"{dividend} % {divisor}",
                f"{dividend} % {divisor} {pick.choice(['==', '!='])} {pick.randint(-2, 3)}",
                f"{dividend} {pick.choice('/%')} ((u8){b} + 1)",
            ]
        )

    def comparison(self, a: str, b: str) -> str:
        first = f"{a} {self.random.choice(COMPARISONS)} {b}"
        second = f"{a} {self.random.choice(COMPARISONS)} {self.constant()}"
        joint = self.random.choice(["&&", "||", "&", "|", "^"])
        return self.random.choice([first, second, f"({first}) {joint} ({second})"])

    def choice(self, a: str, b: str) -> str:
        condition = self.random.choice([self.comparison(a, b), f"{a} < {b}", f"{a} > {b}"])
        return f"({condition}) ? {a} : {b}"

    def unary(self, a: str, b: str) -> str:
        return self.random.choice(
            [
                f"~{a}",
                f"!{a}",
                f"-(u64){a}",
                f"__builtin_abs((s16){a})",
                f"__builtin_popcount({a})",
                f"__builtin_clz({a} | 1)",
                f"__builtin_ctzll({a} | 1ull << 63)",
                f"__builtin_bswap32({a})",
                f"(s64)((s16){a} * 0.375 - (float)(u8){b} / 3)",
            ]
        )

    def lane_expression(self, depth: int) -> str:
        if depth == 0:
            load = f"{self.random.choice('pq')}[{self.random.choice([0, 0, 1, 4])} + {LANE}]"
            return self.random.choice([load, load, load, f"(3 + {LANE})", "(u8)a"])
        a, b = (self.lane_expression(self.random.randrange(depth)) for _ in range(2))
        kind = "u64" if self.element.endswith("64") else "u32"
        return f"(({kind}){a} {self.random.choice('+-*&|^?')} ({kind}){b})"

    def lanes(self) -> str:
        """Straight-line code over neighbouring elements, which may overlap those it reads."""
        template = self.lane_expression(2)
        order = list(range(self.random.choice([2, 4, 4, 8])))
        if self.random.random() < 0.3:
            self.random.shuffle(order)
        terms = {i: template.replace(LANE, str(i)).replace("?", "+-"[i % 2]) for i in order}
        if self.random.random() < 0.3:
            return f"mix({self.random.choice([' + ', ' ^ ']).join(terms.values())});"
        target = self.random.choice("pq")
        if self.random.random() < 0.4:
            return " ".join(f"{target}[{i}] = {term};" for i, term in terms.items())
        reads = " ".join(f"{self.element} t{i} = {term};" for i, term in terms.items())
        return f"{{ {reads} {' '.join(f'{target}[{i}] = t{i};' for i in order)} }}"

    def shuffles(self) -> str:
        steps = []
        for _ in range(self.random.randint(2, 4)):
            kind, count = self.random.choice([("bytes", 16), ("words", 8), ("halves", 2)])
            other = self.random.choice([f"({kind})w", f"({kind})v", f"({kind}){{0}}"])
            mask = ", ".join(str(self.random.randrange(2 * count)) for _ in range(count))
            steps.append(f"v = (halves)__builtin_shufflevector(({kind})v, {other}, {mask});")
            steps.append(self.random.choice(["", "", "v >>= 8;", "v <<= 16;", "v &= 0xff00ffff;"]))
        start = f"halves v = {{{self.leaf()}, hash}}, w = {{~hash, {self.leaf()}}};"
        return f"{{ {start} {' '.join(steps)} mix(v[0]); mix(v[1]); }}"

    def block(self, depth: int) -> str:
        statements = (self.statement(depth) for _ in range(self.random.randint(2, 4)))
        return "{\n" + "\n".join(statements) + "\n}"

    def statement(self, depth: int) -> str:
        roll = self.random.randrange(12 if depth else 9)
        if roll < 4:
            return f"mix({self.random.choice(self.variables)} = {self.expression(3)});"
        if roll < 6:
            return f"p[{self.expression(1)} & 7] = {self.expression(2)};"
        if roll < 8:
            return self.lanes()
        if roll == 8:
            return self.shuffles()
        first = self.block(depth - 1)
        if roll == 9:
            return f"for (int i = 0; i < {self.random.randint(1, 4)}; i++) {first}"
        second = self.block(depth - 1)
        if roll == 10:
            return f"if ({self.comparison(self.expression(1), self.leaf())}) {first} else {second}"
        return f"switch ({self.leaf()} & 3) {{ case 0: {first} case 2: {second} break; }}"

    def function(self, name: str) -> tuple[str, list[str]]:
        """A function with an array of its own, and the statements that exercise it."""
        pick = self.random
        self.element = pick.choice(TYPES)
        self.variables = list("abcd")
        parameters = ", ".join(f"{pick.choice(TYPES)} {v}" for v in self.variables)
        values = ", ".join(self.constant() for _ in range(ARRAY_LENGTH))
        array = f"{name}_data"
        text = (
            f"{self.element} {array}[] = {{{values}}};\n"
            f"void {name}({self.element} *p, {self.element} *q, {parameters}) "
            f"{{ {self.block(2)} {self.block(1)} }}\n"
        )
        calls = [
            f"{name}({array} + {pick.randrange(4)}, {array} + {pick.choice([0, 1, 2, 16])}, "
            f"{', '.join(pick.choice([self.constant(), 'hash']) for _ in self.variables)});"
            for _ in range(6)
        ]
        return text, [*calls, f"for (int i = 0; i < {ARRAY_LENGTH}; i++) mix({array}[i]);"]


def program(seed: int) -> str:
    """The C source for a seed."""
    generator = Generator(seed)
    functions = [generator.function(f"f{index}") for index in range(4)]
    body = "\n".join(call for _, calls in functions for call in calls)
    return (
        PRELUDE
        + "".join(text for text, _ in functions)
        + f"u64 checksum(void) {{\n{body}\nreturn hash;\n}}\n"
        + 'int main(void) { printf("%lld\\n", checksum()); }\n'
    )


def program_as_ir(seed: int) -> bytes:
    """What clang-19 would hand to its optimizer for the program of a seed."""
    unoptimized = ["-O1", "-Xclang", "-disable-llvm-passes", "-ffp-contract=off"]
    command = ["clang-19", "-w", *unoptimized, "-S", "-emit-llvm", "-xc", "-", "-o", "-"]
    source = program(seed).encode()
    return subprocess.run(command, input=source, stdout=subprocess.PIPE, check=True).stdout
