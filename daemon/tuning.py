"""Interpreter settings for a process that is ours alone."""

import gc


def tune_interpreter() -> None:
    # A batch allocates many short-lived containers and no cycles, so frequent collections find nothing.
    gc.set_threshold(200_000, 20, 20)
