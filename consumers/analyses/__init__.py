"""The analyses that the analyst runs on slices of the stored posts."""

from ..analyst import Analysis
from .groups import Grouping
from .stories import Stories

ANALYSES: tuple[type[Analysis], ...] = (Stories, Grouping)
