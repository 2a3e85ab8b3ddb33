"""The `rxsim` program, as the wheel installs it."""

import signal
import sys

from . import _rxsim


def main() -> int:
    # Python's own handler would run only once the command has ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _rxsim.main(sys.argv)


if __name__ == "__main__":
    sys.exit(main())
