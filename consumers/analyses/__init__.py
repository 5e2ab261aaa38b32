"""The analyses that the analyst runs on slices of the stored posts."""

from ..analyst import Analysis
from .groups import Grouping

ANALYSES: tuple[type[Analysis], ...] = (Grouping,)
