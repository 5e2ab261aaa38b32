"""Tunes the Python process that runs a role, and tells how many cores it has."""

import gc
import os
import sys

_M_ARENA_MAX = -8  # from malloc.h


def usable_cores() -> int:
    """The number of cores that the process's CPU affinity and its container's quota allow."""
    from joblib import cpu_count  # slow to import

    return int(cpu_count())


def configure_libraries() -> None:
    """Call it before Arrow and NumPy are imported, which is when they read these settings."""
    # With Arrow's own allocator, a large query spends most of its time on pages that it has just given back.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # OpenBLAS's threads spin while they wait, on the cores that the other roles need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def collect_garbage_rarely() -> None:
    """A batch allocates many short-lived containers and no cycles, so frequent collections find nothing."""
    gc.set_threshold(200_000, 20, 20)


def share_heap_between_threads() -> None:
    """glibc gives each thread a heap of its own, so that one thread cannot reuse what another has freed."""
    import ctypes  # Only the roles need it.

    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, 1)


def keep_pandas_out() -> None:
    """Makes `import pandas` fail. Arrow would import it if installed, at a cost of 0.3 s and 40 MB."""
    sys.meta_path.insert(0, _PandasBlocker)


class _PandasBlocker:
    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("credstream's own processes do without pandas", name=name)
