"""Makes modules from llvm-stress runnable: as written, nearly all have undefined behaviour."""

import re

TYPE = r"(<\d+ x \w+>|\w+)"
# The name and type of a result. A comparison's type is that of its operands, with lanes of i1.
RESULTS = [
    re.compile(rf"  (%\w+) = \w+ .* to {TYPE}$"),
    re.compile(rf"  (%\w+) = select .*, {TYPE} (?:<.*>|\S+)$"),
    re.compile(rf"  (%(?:B|I)\d*) = \w+ {TYPE} "),
    re.compile(rf"  (%Cmp\d*) = \w+ \w+ {TYPE} "),
]
EDITS = [
    (r"^(  br .*|CF\d*:.*)\n", ""),
    (r"alloca .*", "alloca [256 x i8], align 8"),
    (r"^(  (%\w+ = load|store) .*), align \d+", r"\1, align 1"),
    (r"= [us](div|rem) (?!\w+ \S+, [1-9])", "= xor "),
]


def observation(line: str) -> str:
    """A call that shows the line's result to the outside, if it has one worth showing."""
    found = next(filter(None, (pattern.match(line) for pattern in RESULTS)), None)
    if not found or found[2] == "ptr":
        return ""
    kind = re.sub(r"\w+(?=>?$)", "i1", found[2]) if found[1].startswith("%Cmp") else found[2]
    return f"  call void (...) @observe({kind} {found[1]})\n"


def runnable(module: str) -> str:
    """Without loops, overruns and most divisions, and with most values passed to an external call."""
    for pattern, replacement in EDITS:
        module = re.sub(pattern, replacement, module, flags=re.MULTILINE)
    body = "".join(f"{line}\n{observation(line)}" for line in module.splitlines())
    return body + "declare void @observe(...) memory(inaccessiblemem: write)\n"
