"""The analyses that the analyst runs on slices of the stored posts."""

from ..analyst import Analysis

ANALYSES: tuple[type[Analysis], ...] = ()
