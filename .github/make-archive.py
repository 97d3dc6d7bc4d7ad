"""Makes an archive of the program in a wheel, with the README and the licences, for those without pip."""

import argparse
import shutil
import tempfile
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheels", type=Path, help="a folder with one wheel")
    parser.add_argument("out", type=Path, help="the folder for the archive")
    parser.add_argument("target", help="Rust's name for the system, which goes in the archive's")
    args = parser.parse_args()
    (path,) = args.wheels.glob("alight-*.whl")
    name = f"alight-{path.name.split('-')[1]}-{args.target}"
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(path) as wheel:
        (member,) = [each for each in wheel.namelist() if ".data/scripts/alight" in each]
        program = Path(scratch, name, Path(member).name)
        program.parent.mkdir()
        program.write_bytes(wheel.read(member))
        program.chmod(0o755)
        for file in ("README.md", "LICENSE-APACHE", "LICENSE-MIT"):
            shutil.copy(CHECKOUT / file, program.parent)
        kind = "zip" if "windows" in args.target else "gztar"
        print(shutil.make_archive(str(args.out.absolute() / name), kind, scratch, name))


if __name__ == "__main__":
    main()
