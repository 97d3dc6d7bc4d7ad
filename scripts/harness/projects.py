"""Makes up a user's project, and requires things of the commands that are run in it."""

import json
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def write_lit_toml(
    folder: Path, substitutions: Mapping[str, str] | None = None, **settings: str | list[str]
) -> None:
    quoted = partial(json.dumps, ensure_ascii=False)
    lines = [f"{key} = {quoted(value)}\n" for key, value in settings.items()]
    for name, text in (substitutions or {}).items():
        lines.append(f"substitutions.{quoted(name)} = {quoted(text)}\n")
    (folder / "lit.toml").write_text("".join(lines))


def copy_tests(source: Path, copy: Path, *ignored: str, symlinks: bool = False) -> None:
    """The copy can be written even if the source cannot."""
    shutil.copytree(source, copy, symlinks, shutil.ignore_patterns(*ignored))
    for path in [copy, *copy.rglob("*")]:
        if not path.is_symlink():
            path.chmod(path.stat().st_mode | 0o200)


def expect(
    command: Sequence[str | Path],
    folder: Path,
    *texts: str,
    status: int = 0,
    environment: Mapping[str, str] | None = None,
) -> str:
    """Ends the script unless `command` exits with `status` and prints all of `texts`."""
    done = subprocess.run(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        check=False,
    )
    faults = [f"did not print {text!r}" for text in texts if text not in done.stdout]
    if done.returncode != status:
        faults.append(f"exited with {done.returncode}, not {status}")
    if faults:
        raise SystemExit(f"{done.stdout}\n{shlex.join(map(str, command))} {', '.join(faults)}")
    return done.stdout
