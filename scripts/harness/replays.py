"""Records what a test's FileCheck calls are given, and makes tests that give them the same again."""

import re
import shlex
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from harness.suite_copies import Copy

RECORDER = """#!/bin/sh
folder=$1; shift; mkdir -p "$folder"; call=$(mktemp "$folder/XXXXXX")
printf '%s\\0' "$@" > "$call"
case "$*" in *-input-file*) ;; *) cat > "$call.in" ;; esac
"""
KEYWORD = re.compile(r"(RUN|DEFINE|REQUIRES|UNSUPPORTED|XFAIL):")
FOUND = re.compile(
    r"^.*?:(\d+):\d+: remark: ([\w-]+)(?:\{LITERAL\})?: expected string found in input.*\n.*\n.*\n"
    r"<stdin>:(\d+):\d+: note: found here\n.*\n.*\n((?:<stdin>:\d+:\d+: note: .*\n.*\n.*\n)*)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Call:
    options: list[str]
    output: str


@dataclass(frozen=True)
class Hit:
    """A directive and the line of output that it matches, both counted from 0."""

    line: int
    name: str
    output_line: int
    values: list[str] = field(default_factory=list)


def record(alight: str, copy: Copy, tests: list[Path], store: Path) -> dict[Path, list[Call]]:
    """The calls of those tests whose FileCheck calls all read the test and standard input."""
    recorder = store / "record"
    store.mkdir(parents=True, exist_ok=True)
    recorder.write_text(RECORDER)
    recorder.chmod(0o755)
    originals = {test: copy.read(test) for test in tests}
    for test, text in originals.items():
        copy.write(test, re.sub(r"(?<![\w/%-])FileCheck\b", f"{recorder} {store / test}", text))
    copy.verdicts(alight, tests)
    calls: dict[Path, list[Call]] = {}
    for test, text in originals.items():
        copy.write(test, text)
        files = sorted((store / test).glob("??????"), key=lambda file: file.stat().st_mtime_ns)
        words = [file.read_bytes().decode("latin-1").split("\0")[:-1] for file in files]
        own, inputs = str(copy.source / test), [file.with_suffix(".in") for file in files]
        if files and all(own in it for it in words) and all(it.exists() for it in inputs):
            calls[test] = [
                Call([word for word in args if word != own], file.read_bytes().decode("latin-1"))
                for args, file in zip(words, inputs, strict=True)
            ]
    return calls


def write_replay(path: Path, text: str, calls: list[Call]) -> str:
    """Writes a test with the checks of `text` on the same lines, and returns its text."""
    text = KEYWORD.sub(r"COM: \1 ", text).replace("END.", "END") + "\n"
    for index, call in enumerate(calls):
        Path(f"{path}.{index}").write_bytes(call.output.encode("latin-1"))
        options = shlex.join(call.options).replace("%", "%%")
        text += f"RUN: cat %s.{index} | FileCheck %s {options}\n"
    path.write_bytes(text.encode("latin-1"))
    return text


def hits(filecheck: str, test: Path, call: Call) -> list[Hit]:
    """What LLVM's FileCheck says that each directive matches; nothing if the call fails."""
    command = [filecheck, "-v", "--dump-input=never", str(test), *call.options]
    done = subprocess.run(
        command, input=call.output.encode("latin-1"), capture_output=True, check=False
    )
    found = FOUND.findall(done.stderr.decode("latin-1")) if done.returncode == 0 else []
    by_line = {
        int(line): Hit(int(line) - 1, name, int(at) - 1, re.findall('equal to "(.+)"', notes))
        for line, name, at, notes in found
    }
    return [by_line[line] for line in sorted(by_line)]
