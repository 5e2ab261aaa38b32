"""Builds the lexicon from spaCy's large English model. Only `make bundle` needs this."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from ..core.errors import CredstreamError
from ..models.text import LINKS_MENTIONS_HASHTAGS, TAGS, Lexicon

PIPELINE_VARIABLE = "CREDSTREAM_SPACY_PIPELINE"

COMMON_WORDS = 50_000
"""How many of the model's commonest words are tagged out of context, to cover other topics."""
MIN_USES = 3

_WORD = re.compile(r"[a-z]+|[a-z]?['’][a-z]{1,2}")


def large_english_pipeline() -> Path:
    folder = os.environ.get(PIPELINE_VARIABLE)
    if not folder or not Path(folder, "config.cfg").is_file():
        raise CredstreamError(
            f"Set {PIPELINE_VARIABLE} to the folder of en_core_web_lg that holds config.cfg, "
            "or run `make bundle`, which downloads it."
        )
    return Path(folder)


def distil(pipeline: Path, texts: Iterable[str]) -> Lexicon:
    """Tags the texts and records each word's commonest lemma and part of speech.

    Only words with a vector in the pipeline are kept, so that no handle or rare name enters the lexicon.
    """
    import spacy

    nlp = spacy.load(pipeline, exclude=["parser", "ner", "senter"])
    readings: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    cleaned = (" ".join(LINKS_MENTIONS_HASHTAGS.sub(" ", text).split()) for text in texts)
    for doc in nlp.pipe(cleaned):
        for token in doc:
            if token.has_vector and _WORD.fullmatch(token.lower_):
                readings[token.lower_][token.lemma_.lower(), token.pos_] += 1
    best = {}
    for word, counts in readings.items():
        if counts.total() >= MIN_USES:
            best[word] = counts.most_common(1)[0][0]

    by_frequency = (nlp.vocab.strings[key] for key in nlp.vocab.vectors.key2row)
    plain_words = (word for word in by_frequency if _WORD.fullmatch(word.lower()))
    spellings: dict[str, str] = {}
    for word in islice(plain_words, COMMON_WORDS):
        spellings.setdefault(word.lower(), word)
    for doc in nlp.pipe(spelling for word, spelling in spellings.items() if word not in best):
        if len(doc) == 1:
            best[doc[0].lower_] = doc[0].lemma_.lower(), doc[0].pos_

    return Lexicon(
        tags={word: tag for word, (_, tag) in best.items() if tag in TAGS},
        lemmas={word: lemma for word, (lemma, _) in best.items() if lemma != word},
        stop_words=frozenset(nlp.Defaults.stop_words),
    )
