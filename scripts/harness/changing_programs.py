"""Generates a C or C++ program of many small parts, each of which has numbers that can be changed.

`tool N` prints what part N computes. In a part's text, `@` is its own number, and a slot such as `$a`
is filled from that part's numbers: `$a` a number, `$a:word` a word, `$a:one|other` a choice.
"""

import random
import re
from dataclasses import dataclass

SLOT = re.compile(r"\$([a-z])(?::(word|[\w@&~-]+(?:\|[\w@&~-]+)+))?")
WORDS = [
    "error",
    "terror",
    "mirror",
    "or",
    "value",
    "bad value",
    "a",
    "no such value",
    "lvalue",
    "",
]
PRELUDE = """
#ifdef __cplusplus
#define C extern "C"
#else
#define C extern
#endif
#define APART __attribute__((noinline))
C int printf(const char *, ...);
C void *dlsym(void *, const char *);
C void show(long), say(const char *);
C const int *hide(const int *);
"""
MAIN = """
C int atoi(const char *);
void show(long value) { printf("%ld\\n", value); }
void say(const char *text) { printf("<%s>\\n", text); }
const int *hide(const int *address) { return address; }
"""
# Every part can use these.
COMMON = """
static inline int inlined@(int x) { return x * $a + $b; }
static const int common@[] = {$c, $d, $e, 4, 5, 6, 7, 8};
"""
C_PARTS = {
    "constant": "APART static int f@(int x) { return x * $a ^ $b; } RUN { show(f@(x)); }",
    "inlined function": "RUN { show(inlined0(x) + $a); }",
    "shared table": "RUN { show(common0[x] + $a); }",
    "table": "static const short t@[] = {$a, $b, $c, 0, $d, 0, 0, $e:0|1}; RUN { show(t@[x]); }",
    "variable": "int v@[8] = {$a, 0, $b, $c}; RUN { show(v@[x]++); }",
    "local table": "RUN { const int t[] = {$a, 0, 0, $b, 7, 9, $c, $d, 1, 2, 3, 4}; show(hide(t)[x]); }",
    "string": 'RUN { say(x & 1 ? "$a:word" : "in @ $b:word"); }',
    "string with zeros": 'RUN { say(&"ab\\0$a\\0x$b:word\\0\\0\\0"[x]); }',
    "strings": 'static const char *const s@[] = {"$a:word", "b@ $b", "$c:word", "$d"};\n'
    "RUN { say(s@[x & 3]); }",
    "float": "RUN { show((long)(x * $a.25 + $b.5f)); }",
    "switch of numbers": "APART static int f@(int x) { switch (x) { case 0: return $a; case 1: return $b;"
    " case 2: return 77; case 3: return $c; case 4: return -9; case 5: return $d; } return 0; }\n"
    "RUN { show(f@(x)); }",
    "switch of strings": 'APART static const char *f@(int x) { switch (x) { case 0: return "$a:word";'
    ' case 1: return "only $b@"; case 2: return "two"; case 3: return "$c"; case 4: return "$d:word";'
    ' } return "?"; } RUN { say(f@(x)); }',
    "switch of code": 'RUN { switch (x) { case $a:0|6: show(1); case $a:6|0: say("b"); break;'
    ' case $b:2|3: show(x * x); break; case $b:3|2: say("c"); case 4: show($c); break;'
    ' case 5: say("d"); show(2); break; case 1: show(x << 9); } }',
    "function pointers": "APART static int f@(int x) { return x + $a; }\n"
    "APART static int g@(int x) { return x * $b; }\n"
    "static int (*const p@[])(int) = {$c:f@|g@, f@, g@, $d:f@|g@}; RUN { show(p@[x & 3](x)); }",
    "tail call": "APART int f@(int x) { return x + $a; } APART int g@(int x) { return x - $b; }\n"
    "APART int h@(int x) { return $c:f@|g@(x); } RUN { show(h@(x) + f@(1) * g@(1)); }",
    "tiny function": "APART int f@(int x) { return $a:x|-x|~x|0; } RUN { show(f@(x)); }",
    "before a table": "static const int t@[] = {$a, $b, $c, $d, $e, 6, 7, 8}; int n@ = 97;\n"
    "RUN { long sum = 0; for (long i = 97; i <= n@ + x; i++) sum = sum * 3 + t@[i - 97]; show(sum); }",
    "end of a table": "static const int t@[] = {1, 2, 3, 4, $a, $b, $c, $d};\n"
    "static const int *volatile end@ = t@ + 8; RUN { show(end@[-1 - x]); }",
    "inside a table": "static const int t@[] = {$a, 2, $b, 4, $c, 6, $d, $e};\n"
    "RUN { show(hide(t@ + 4)[x - 4]); }",
    "chain of data": "struct n@ { const struct n@ *next; const char *text; };\n"
    'static const struct n@ c@ = {0, "$a:word"}, b@ = {&c@, "$b"}, a@ = {$c:&b@|&c@, "a"};\n'
    "static const struct n@ *volatile first@ = &a@;\n"
    "RUN { for (const struct n@ *n = first@; n; n = n->next) say(n->text); }",
    "thread-local": "static __thread int a@ = $a, b@ = $b; RUN { show($c:a@|b@++); a@++; b@--; }",
    "two variables": "static int a@, b@; APART static void f@(void) { $a:a@|b@ += 5; }\n"
    "RUN { f@(); show(a@++); show(b@++); }",
    "constructor": "static int v@; __attribute__((constructor)) static void f@(void) { v@ = *hide(common0) + $a; }\n"
    "RUN { show(v@); }",
    "cold path": "__attribute__((cold, noinline)) static void f@(int x) { show(x + $a); }\n"
    'RUN { if (x == 3) { f@(x); say("$b:word"); f@($c); } show(x); }',
    "new function": "#if $a:0|1\nAPART int f@(int x) { return x * $b; }\n#else\n#define f@(x) 1\n#endif\n"
    "RUN { show(f@(x)); }",
}
CPP_PARTS = {
    "virtual call": "struct A@ { virtual int f(int); virtual int g(int); };\n"
    "struct B@ : A@ { int $a:f|g(int); };\nint A@::f(int x) { return x + $b; }\n"
    "int A@::g(int x) { return x * $c; }\nint B@::$a:f|g(int x) { return x - $d; }\n"
    "APART int call@(A@ &a, int x) { return a.f(x); } RUN { B@ b; show(call@(b, x)); }",
    "exception": "struct E@ {}; struct F@ {};\n"
    "APART void f@(int x) { if (x & 1) throw E@(); if (x & 2) throw F@(); }\n"
    'APART void g@(int x) { f@(x); say("on"); }\n'
    "RUN { try { g@(x); } catch ($a:E@|F@ &) { show($b); } catch (...) { show(0); } }",
    "template": "template <int N> APART int f@(int x) { return x * N + $a; } RUN { show(f@<$b>(x)); }",
    "initialiser": "struct G@ { int v; G@(int x) : v(*hide(&x) * $a) {} }; static G@ g@($b);\n"
    "RUN { show(g@.v); }",
    "static local": "APART int f@(int x) { return x + $a; } RUN { static int v = f@($b); show(v++); }",
    "cast": "struct P@ { virtual ~P@() {} }; struct Q@ : P@ {}; struct R@ : $a:P@|Q@ {};\n"
    "APART int f@(P@ *p) { return dynamic_cast<Q@ *>(p) != 0; } RUN { R@ r; show(f@(&r)); }",
}
# The program reaches into the library for these.
LIBRARY_PARTS = {
    "exported table": (
        "C const int t@[]; const int t@[8] = {$a, $b, $c};",
        "C const int t@[]; RUN { show(t@[x]); }",
    ),
    "optional symbol": (
        "#if $a:0|1\nC int f@(void); int f@(void) { return 1; }\n#endif",
        'RUN { show(dlsym(0, "f@") != 0); }',
    ),
    "symbol by name": (
        "C const int t@[]; const int t@[8] = {$a, $b};",
        'RUN { show(((const int *)dlsym(0, "t@"))[x]); }',
    ),
}


@dataclass
class Part:
    kind: str
    text: str
    in_main: str
    numbers: dict[str, int]

    def render(self, text: str, index: int) -> str:
        def fill(slot: re.Match[str]) -> str:
            number = self.numbers[slot[1]]
            choices = WORDS if slot[2] == "word" else slot[2].split("|") if slot[2] else None
            return choices[number % len(choices)] if choices else str(number)

        text = text.replace("RUN", "C void run@(int); void run@(int x)")
        return SLOT.sub(fill, text).replace("@", str(index)) + "\n"


class Program:
    def __init__(self, rng: random.Random, is_cpp: bool, has_library: bool) -> None:
        def part(kind: str, text: str, in_main: str = "") -> Part:
            return Part(kind, text, in_main, {m[1]: rng.randrange(99) for m in SLOT.finditer(text)})

        texts = C_PARTS | (CPP_PARTS if is_cpp else {})
        parts = [part(kind, text) for kind, text in texts.items()]
        parts += [part(kind, *pair) for kind, pair in LIBRARY_PARTS.items() if has_library]
        rng.shuffle(parts)
        self.parts = [part("what parts share", COMMON + "RUN {}"), *parts]

    def change(self, rng: random.Random) -> str:
        """Alters one number, and says which."""
        before = self.parts_source()
        index = rng.randrange(len(self.parts))
        part = self.parts[index]
        slot = rng.choice(sorted(part.numbers))
        while self.parts_source() == before:
            part.numbers[slot] = rng.randrange(rng.choice([99, 30000]))
        return f"${slot} of part {index} ({part.kind})"

    def parts_source(self) -> str:
        return PRELUDE + "".join(p.render(p.text, index) for index, p in enumerate(self.parts))

    def main_source(self) -> str:
        numbers = range(len(self.parts))
        own = "".join(p.render(p.in_main, index) for index, p in enumerate(self.parts))
        declarations = "".join(f"C void run{index}(int);\n" for index in numbers)
        cases = "".join(f"case {index}: run{index}(x); break;\n" for index in numbers)
        loop = f"for (int x = 0; x < 8; x++) switch (atoi(words[1])) {{\n{cases}}}"
        return f"{PRELUDE}{MAIN}{own}{declarations}int main(int n, char **words) {{ {loop} return 0; }}\n"
