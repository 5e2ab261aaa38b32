"""The entry point. It handles Ctrl-C before it imports the rest, so that an early one gives no traceback."""

import gc
import io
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
        if sys.stdout is None:  # The program was started with stdout closed.
            sys.stdout = open(os.devnull, "w")  # noqa: PTH123, SIM115
        elif isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.encoding.lower() != "utf-8":
            sys.stdout.reconfigure(errors="replace")  # A post may have characters that the encoding lacks.
        from ..runtime.process import collect_garbage_rarely, keep_pandas_out

        collect_garbage_rarely()  # before the imports, which make many objects and no garbage
        from . import cli

        keep_pandas_out()
        cli.main()
    except (KeyboardInterrupt, Exception) as error:
        # A library that is interrupted while it loads may raise an error of its own instead.
        if not (interrupted or isinstance(error, KeyboardInterrupt)):
            raise
        sys.exit("\nAborted!")  # the words that click uses
    finally:
        gc.freeze()  # Python would search all of memory for garbage, just before it exits.
