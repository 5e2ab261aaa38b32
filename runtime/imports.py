"""Keeps an optional library out of a process that has no use for it."""

import sys


class _WithoutPandas:
    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("credstream's own processes do without pandas", name=name)


def keep_pandas_out() -> None:
    """Arrow imports it if it is installed, which costs each process 0.3 s and 40 MB."""
    sys.meta_path.insert(0, _WithoutPandas)
