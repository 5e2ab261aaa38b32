"""Tells whether a post disputes a given claim, by adding up points for the signs in its wording.

`corrections` judges posts without a claim, so it knows only words that are clear alone. Here weak signs
add up, and a negation counts if it is about the claim. The points were chosen on MiDe22's odd-numbered
events, RumourEval's training part and PHEME.
"""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Ints, Mask
from .corrections import are_corrections, are_insults, matching, without
from .stopwords import stems_of

_ENOUGH = 3

_NOT = r"(?:\bnot|n['’]t|\bnever|\b(?:is|was|does|did|has)nt)"
_NEGATION = rf"(?:{_NOT}|\b(?:no|cannot|nicht|keine?n?|não|nunca|pas|non))\b"
_BETWEEN = (
    r"(?:(?:an?|the|any|be|been|really|actually|even|going|to|in|at|by) ){0,2}(?:\w+ (?:an? |the |any )?)?"
)
"""What may stand between a negation and the word that it negates."""
_RESTATING_WORDS = 3

_FAKE = r"\b(?:fake|hoax)\b"
"""In a long post these are mostly about something else, unless they are worded as in `_CALLS_IT_FAKE`."""
_SHORT = r"^\W*(?:@\w+\W+)*(?:[\w'’]+\W+){0,19}\w*\W*$"
_CALLS_IT_FAKE = (
    r"(?:\b(?:is|was|are|were|be|been|as|its|looks|sounds|seems)|['’]s) (?:\w+ ){0,2}(?:fake|hoax)\b|"
    r"\b(?:fake|hoax) (?:photo|pic|image|video|stor|report|quote|tweet|claim|article|screenshot|account)"
)
_TWO_POINTS = (
    r"\b(?:conspiracy theor\w+|conspiracies|propaganda|unproven|unsubstantiated|wrong info\w*)\b",
    r"\b(?:satire|parody|prank|spoof|altered|edited|manipulated|photoshop|old (?:photo|video|pic|image))",
    r"\b(?:clarif(?:ie[sd]|ication)|denie[sd]|dismisse[sd]|rule[sd] out|disputed)\b",
    rf"{_NOT} (?:\w+ )?(?:show|prove|exist|cause|related|linked|contain)|nothing to do with|zero evidence|"
    r"\bno (?:\w+ )?(?:link|connection|such|basis|record|sign|indication)s?\b|without (?:any )?evidence",
)
_ONE_POINT = (
    _FAKE,
    r"\b(?:claim(?:s|ed|ing)?|purport\w+|supposedly)\b",
    r"\b(?:rumou?rs?|viral|circulat\w+|social media|shared|posts?|meme|joke)\b",
    r"\b(?:who|that|you|he|she|they|people) (?:\w+ )?(?:thought|thinks?|believe[sd]?)\b|believing|gullible",
    r"\b(?:bs|bullshit|nonsense|rubbish|bogus|made[- ]up|ridiculous|absurd|ludicrous|baloney|hogwash)\b",
    r"\b(?:lies?|lied|lying|deceit|falsehoods?)\b",
    r"^\W*(?:@\w+\W+)*(?:nope|nah|not|wrong|actually)\b",
    r"\b(?:it|he|she|they|that|this|there)(?: (?:is|was|are|were|did|does|has)|['’](?:s|re)) ?n[o'’]?t\b",
)
_SUSPICION = r"\b(?:msm|mainstream|agenda|sheep\w*|wake up|deep state|globalists?|cover[- ]?up|narrative)\b"
"""Those who write so mostly spread a claim, and call its denial false."""
_SIGNS = dict.fromkeys(_TWO_POINTS, 2) | dict.fromkeys(_ONE_POINT, 1) | {_SUSPICION: -1}

_NOT_ASSERTED = r"https?://\S+|\b(?:if|unless|whether|hope|hoping|wish)(?: [\w'’]+){1,5}"
_QUESTION, _SENTENCE_END, _TAG = r"[^.!?\n]*\?", r"[.!?;]\s|\n", r"[#@$]\w+"


def dispute(texts: pa.Array, claim: str) -> Mask:
    """Marks the texts that say that the claim is wrong, and insult nobody."""
    return (_points(texts, claim) >= _ENOUGH) & ~are_insults(texts)


def _points(texts: pa.Array, claim: str) -> Ints:
    asserted = without(texts, _NOT_ASSERTED)
    is_clear = are_corrections(without(asserted, _FAKE))
    is_clear |= are_corrections(asserted) & matching(asserted, f"{_CALLS_IT_FAKE}|{_SHORT}")
    restating = _restate(texts, stems_of(re.sub(_TAG, " ", claim)))
    negating = _negation_points(asserted, claim)
    points: Ints = _ENOUGH * is_clear + np.maximum(restating, negating)
    for sign, worth in _SIGNS.items():
        if not re.search(sign, claim, re.IGNORECASE):  # Otherwise the texts may only repeat it.
            points += worth * matching(asserted, sign)
    return points


def _negation_points(texts: pa.Array, claim: str) -> Ints:
    """Two for "not" or "no" shortly before a word of the claim.

    Three if it is before two such words, or if its sentence restates the claim.
    """
    points, stems = np.zeros(len(texts), np.int64), _affirmed_stems(claim)
    if not stems:
        return points
    sentences = pc.split_pattern_regex(without(without(texts, _TAG), _QUESTION), _SENTENCE_END)
    rows, sentences = pc.list_parent_indices(sentences).to_numpy(), sentences.flatten()
    word = f"(?:{'|'.join(stems)})"
    negation = f"{_NEGATION} {_BETWEEN}{word}"
    negates = matching(sentences, negation)
    rows, sentences = rows[negates], sentences.filter(negates)
    points[rows] = 2
    points[rows[_restate(sentences, stems) | matching(sentences, rf"{negation}\w* {word}")]] = 3
    return points


def _affirmed_stems(claim: str) -> list[str]:
    """Leaves out the words of a negated sentence, since a text that negates them may only repeat it."""
    claim = re.sub(_TAG, " ", claim)
    negated = [each for each in re.split(_SENTENCE_END, claim) if re.search(_NEGATION, each, re.IGNORECASE)]
    left_out = stems_of(" ".join(negated))
    return [stem for stem in stems_of(claim) if stem not in left_out]


def _restate(texts: pa.Array, stems: list[str]) -> Mask:
    """Marks the texts that have three of the stems, or all if there are fewer."""
    texts, counts = without(texts, _TAG), np.zeros(len(texts), np.int64)
    for stem in stems:
        counts += matching(texts, rf"(?:^|\PL){stem}")
    return np.asarray(counts >= min(max(len(stems), 1), _RESTATING_WORDS))
