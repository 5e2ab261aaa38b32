"""Text processing that several models share.

`words.py` splits texts. `Lemmatizer(Lexicon.shipped()).read(text)` gives lemmas and parts of speech without
running a spaCy model, and `distillation.py` builds that lexicon.
"""

from .lemmatizer import Lemmatizer
from .lexicon import TAGS, Lexicon, Token

__all__ = ["TAGS", "Lemmatizer", "Lexicon", "Token"]
