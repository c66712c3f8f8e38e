"""The osmia command, as pip installs it."""

import os
import signal
import sys

from osmia._native import FOLDER


def main() -> None:
    program = FOLDER / "bin" / "osmia"
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(program, [str(program), *sys.argv[1:]])


if __name__ == "__main__":
    main()
