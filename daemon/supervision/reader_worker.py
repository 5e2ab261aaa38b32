"""The program that a reader process runs. See `readers.py` for the parent's side.

It unpickles a `Packer` and then one block after another from stdin, and pickles each result to stdout.
"""

import pickle
import signal
import sys
from contextlib import suppress

from ...runtime.process import collect_garbage_rarely
from ...sources.archives.blocks import pack_block


def main() -> None:
    collect_garbage_rarely()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a service manager may signal the whole group
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    with suppress(EOFError, pickle.UnpicklingError):  # the parent is gone
        packer = pickle.load(sys.stdin.buffer)
        while True:
            packed = pack_block(pickle.load(sys.stdin.buffer), packer)
            sys.stdout.buffer.write(pickle.dumps(packed))
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
