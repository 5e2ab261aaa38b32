"""Types of command-line values."""

import math
from datetime import datetime
from typing import Any

import click


class Moment(click.ParamType[int]):
    """ISO 8601, in UTC unless it says otherwise. The command gets milliseconds."""

    name = "date"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        from ...core.fields import to_millis

        try:
            return value if isinstance(value, int) else max(to_millis(datetime.fromisoformat(value)), 0)
        except ValueError:
            self.fail(f"write {value!r} as 2016-03-31 or 2016-03-31T14:00+02:00.", param, ctx)


class Number(click.FloatRange):
    """Click's own range lets nan through, and infinity where it has no upper end."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number: float = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value!r} is not a finite number.", param, ctx)
        return number
