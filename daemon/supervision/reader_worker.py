"""The main program of a `ReaderRole`. It receives a `Packer`, and then answers each block with its result."""

import signal
from contextlib import suppress

from ...runtime.process import collect_garbage_rarely
from ...sources.archives.blocks import pack_block
from .pipes import ParentProcess


def main() -> None:
    parent = ParentProcess()
    collect_garbage_rarely()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    with suppress(EOFError):  # the parent is gone
        packer = parent.receive()
        while True:
            block = parent.receive()
            parent.send(pack_block(block, packer))


if __name__ == "__main__":
    main()
