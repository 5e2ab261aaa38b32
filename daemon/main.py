"""Where the program starts. It imports next to nothing until it is ready for Ctrl-C."""

import os
import sys


def main() -> None:
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    try:
        import signal

        if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
            signal.signal(signal.SIGINT, interrupt)
        if sys.stdout is None:  # started with it closed
            sys.stdout = open(os.devnull, "w")  # noqa: PTH123, SIM115
        from ..runtime.process import keep_pandas_out
        from . import cli

        keep_pandas_out()
        cli.main()
    except (KeyboardInterrupt, Exception) as error:
        # A library that is interrupted while it loads may raise an error of its own instead.
        if not (interrupted or isinstance(error, KeyboardInterrupt)):
            raise
        sys.exit("\nAborted!")  # as click says it, once it runs
