"""The program that Alight starts to evaluate Python configurations."""

import os
import sys

if __name__ == "__main__":
    if sys.hexversion < 0x03080000:
        sys.exit("Alight needs Python 3.8 or later, and " + sys.executable + " is older")
    # The script's folder is left out of the path under PYTHONSAFEPATH.
    sys.path.insert(0, os.path.dirname(__file__))
    from lit._alight.host import main

    main()
