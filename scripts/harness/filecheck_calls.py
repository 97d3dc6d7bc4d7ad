"""Records the FileCheck calls that a folder of LLVM tests makes, so that they can be replayed."""

import argparse
import hashlib
import json
import os
import shlex
import subprocess
from dataclasses import asdict, dataclass
from pathlib import Path

from .llvm_install import llvm_setting, target_features

# Saves the arguments, standard input and every file that an argument names, then runs FileCheck.
RECORDER = """#!/bin/sh
call=$(mktemp -d {calls}/XXXXXXXX)
printf '%s\\0' "$@" > "$call/args"
n=0
for word; do
  case $word in -*=*) word=${{word#*=}} ;; esac
  if [ -f "$word" ]; then
    case $word in {tests}/*) ln -s "$word" "$call/$n" ;; *) cp "$word" "$call/$n" ;; esac
  fi
  n=$((n + 1))
done
cat > "$call/stdin"
exec {filecheck} "$@" < "$call/stdin"
"""

CONFIGURATION = """import lit.formats
config.name = "recording"
config.test_format = lit.formats.ShTest()
config.test_source_root = {tests!r}
config.test_exec_root = {output!r}
config.environment["PATH"] = {path!r}
config.suffixes = [".ll"]
config.targets = frozenset({targets!r})
config.target_triple = config.host_triple = {triple!r}
config.available_features.update({features!r})
"""


@dataclass(frozen=True)
class Call:
    """One call, reduced to `FileCheck OPTIONS CHECK_FILE < INPUT_FILE`."""

    options: list[str]
    check_file: str
    input_file: str

    def size(self) -> int:
        return os.path.getsize(self.check_file) + os.path.getsize(self.input_file)


def add_recording_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", type=Path, nargs="+", help="folders of LLVM's .ll tests")
    parser.add_argument("--every", type=int, default=1, help="record only each Nth test")
    parser.add_argument("--store", type=Path, help="keep the recording here, or reuse it from here")
    parser.add_argument("--llvm-config", default="llvm-config-19", help="names the tools to run")
    parser.add_argument("--lit", default="lit")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())


def calls_from_arguments(args: argparse.Namespace, scratch: Path) -> list[Call]:
    llvm_bin = Path(llvm_setting(args.llvm_config, "--bindir"))
    store = args.store or scratch / "recording"
    return recorded_calls(args.folders, store, llvm_bin, args.lit, args.every, args.jobs)


def recorded_calls(
    folders: list[Path], store: Path, llvm_bin: Path, lit: str, every: int = 1, jobs: int = 2
) -> list[Call]:
    """The calls of each `every`th test in `folders`, recorded into `store` unless already there."""
    store = store.resolve()
    index = store / "calls.json"
    if not index.exists():
        _run_tests([folder.resolve() for folder in folders], store, llvm_bin, lit, every, jobs)
        found = [call for saved in (store / "calls").iterdir() if (call := _read_call(saved))]
        if not found:
            raise SystemExit(f"the tests made no FileCheck call; see {store / 'lit.log'}")
        found.sort(key=lambda call: _fingerprint(call, store))
        index.write_text(json.dumps([asdict(call) for call in found]))
    return [Call(**fields) for fields in json.loads(index.read_text())]


def _fingerprint(call: Call, store: Path) -> bytes:
    """The same in every recording, as the names of the saved files are not."""
    files = (Path(name).read_bytes() for name in (call.check_file, call.input_file))
    content = b"\0".join([*map(os.fsencode, call.options), *files])
    return hashlib.sha256(content.replace(bytes(store), b"")).digest()


def _run_tests(
    folders: list[Path], store: Path, llvm_bin: Path, lit: str, every: int, jobs: int
) -> None:
    root = Path(os.path.commonpath(folders))
    suite, tools, calls = store / "suite", store / "bin", store / "calls"
    for folder in (suite, tools, calls):
        folder.mkdir(parents=True)
    places = {"calls": calls, "tests": root, "filecheck": llvm_bin / "FileCheck"}
    recorder = tools / "FileCheck"
    recorder.write_text(RECORDER.format(**{k: shlex.quote(str(v)) for k, v in places.items()}))
    recorder.chmod(0o755)

    (suite / "lit.cfg").write_text(
        CONFIGURATION.format(
            tests=str(root),
            output=str(store / "output"),
            path=os.pathsep.join([str(tools), str(llvm_bin), os.environ["PATH"]]),
            targets=llvm_setting(llvm_bin / "llvm-config", "--targets-built").split(),
            features=target_features(llvm_bin / "llvm-config"),
            triple=llvm_setting(llvm_bin / "llvm-config", "--host-target"),
        )
    )
    tests = sorted(t for f in folders for t in f.rglob("*.ll") if "Inputs" not in t.parts)
    selection = store / "tests.txt"
    selection.write_text("".join(f"{suite / t.relative_to(root)}\n" for t in tests[::every]))
    command = [*shlex.split(lit), f"-j{jobs}", f"@{selection}"]
    with (store / "lit.log").open("w") as log:
        # The calls of a failing test are as good as any, so lit's status is of no interest.
        subprocess.run(command, stdout=log, stderr=log, check=False)


def _read_call(saved: Path) -> Call | None:
    """None if the call named no check file that exists."""
    words = enumerate(os.fsdecode((saved / "args").read_bytes()).split("\0")[:-1])
    options, check_file, input_file = [], None, saved / "stdin"
    for position, word in words:
        name = word.lstrip("-") if word.startswith("-") else ""
        if name == "input-file":
            input_file = saved / str(next(words, (position, ""))[0])
        elif name.startswith("input-file="):
            input_file = saved / str(position)
        elif not name and (saved / str(position)).exists():
            check_file = saved / str(position)
        else:
            options.append(word)
    if check_file is None or not input_file.exists():
        return None
    return Call(options, str(check_file.resolve()), str(input_file.resolve()))
