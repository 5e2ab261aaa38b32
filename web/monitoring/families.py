"""Metric families whose values are read at the moment of a scrape."""

from collections.abc import Mapping, Sequence

from prometheus_client import Metric

Values = Mapping[tuple[str, ...], float | None]
"""The value for each tuple of labels. None gives no sample, so that unknown never reads as 0."""


def gauge(name: str, meaning: str, labels: Sequence[str], values: Values) -> Metric:
    return _filled(Metric(f"credstream_{name}", meaning, "gauge"), "", labels, values)


def counter(name: str, meaning: str, labels: Sequence[str], values: Values) -> Metric:
    return _filled(Metric(f"credstream_{name}", meaning, "counter"), "_total", labels, values)


def _filled(family: Metric, suffix: str, labels: Sequence[str], values: Values) -> Metric:
    for key, value in values.items():
        if value is not None:
            family.add_sample(family.name + suffix, dict(zip(labels, key, strict=True)), value)
    return family
