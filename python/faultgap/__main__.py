"""`python -m faultgap`, for when the folder of installed commands is not on the PATH."""

import signal
import subprocess
import sys

from faultgap._program import find_program

if __name__ == "__main__":
    # Ctrl-C also reaches the program, which stops in its own way.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call([find_program(), *sys.argv[1:]]))
