"""The program that Alight starts to evaluate Python configurations.

Its one argument, `cached` or `temporary`, says whether this folder outlasts the run.
"""

import os
import sys


def compile_once(folder: str) -> None:
    """PYTHONDONTWRITEBYTECODE is there to keep source trees clean, and this folder is a cache."""
    import lit

    bytecode = lit.__spec__ and lit.__spec__.cached
    if sys.dont_write_bytecode and bytecode and not os.path.exists(bytecode):
        import compileall

        compileall.compile_dir(folder, quiet=2)


if __name__ == "__main__":
    if sys.hexversion < 0x03080000:
        sys.exit("Alight needs Python 3.8 or later, and " + sys.executable + " is older")
    # The script's folder is left out of the path under PYTHONSAFEPATH.
    sys.path.insert(0, os.path.dirname(__file__))
    if sys.argv.pop() == "cached":
        compile_once(os.path.dirname(__file__))
    from lit._alight.host import main

    main()
