"""The `clarigate` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's own handler would wait for the command to return, so Ctrl-C would do nothing.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["clarigate", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
