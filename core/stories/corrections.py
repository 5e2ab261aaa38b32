"""Tells from its wording whether a post says that a claim is wrong.

The patterns leave out words such as "liar" and "wrong", which mostly judge a person.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Mask

_NOT = r"(?:not|n['’]?t|never)"
_ENGLISH = (
    r"false(?:ly)?|untrue|debunk\w*|hoax|myths?|misleading|fabricated|doctored|photoshopped|baseless",
    r"unfounded|fake|(?:mis|dis)info(?:rmation)?|fact[- ]?check\w*|(?:is|was|s) satire|satirical claim",
    r"inaccurate|incorrect(?:ly)?|erroneous(?:ly)?|mistakenly|wrongly|in error|misidentified|misreported",
    r"out of context|snopes|politifact|fell for|retract(?:s|ed|ing|ion)?|refut(?:es?|ed)|disprove[dn]?",
    r"(?:den(?:y|ies|ied)|contrary to) (?:\w+ )?(?:reports?|rumou?rs?|claims?)|despite (?:\w+ )?rumou?rs",
    r"no (?:\w+ )?(?:evidence|proof|truth)|(?:is|was|that['’]?s|it['’]?s) (?:just )?a (?:lie|rumou?r)",
    r"(?:reports?|rumou?rs?|claims?|information|statement) (?:\S+ ){0,8}(?:is|are|was|were) wrong",
    r"withdr[ae]wn?s?(?:ing)? (?:\w+ ){0,2}(?:report|statement|claim|story)|please disregard",
)
_NEGATED = rf"{_NOT} (?:true|real|correct|accurate|the case|happen(?:ed)?|genuine|authentic)\b"
_OTHER_LANGUAGES = (
    r"fals[oa]s?|bulo|desm[ie]e?nt\w*|enga[nñ]os[oa]|no es (?:cierto|verdad)|es mentira|fe de erratas",
    r"boato|n[aã]o [eé] verdade|faux|fausses?|intox|infox|canular|démenti\w*|dément|rectificatif",
    r"falsch(?:e|er|meldung)?|dementi(?:ert|eren)?|stimmt nicht|richtigstellung|faktencheck",
    r"bufala|smenti\w*|nepnieuws|onjuist|hoaks|yalanla\w*",
)
_OTHER_SCRIPTS = (
    "фейк|опроверг|неправда|спростув|デマ|誤報|訂正|辟谣|闢謠|谣言|假消息|가짜 ?뉴스|ข่าวปลอม",
    "غير صحيح|ينفي|تنفي",
    "फर्जी|फ़र्ज़ी",
)
"""RE2 knows word boundaries only in ASCII."""
_HEADED = r"^\W*(?:(?:rt )?@\w+\W+)*(?:correction|clarification|corrección|correção|korrektur)\W|^\W*no, "
_CORRECTION = "|".join(
    [rf"\b(?:{'|'.join(_ENGLISH + _OTHER_LANGUAGES)})\b", _NEGATED, *_OTHER_SCRIPTS, _HEADED]
)
_MISTAKABLE = (
    r"\bfalse[- ](?:flag|sense|hope|equivalen)|\bnot (?:a )?(?:fake|hoax)|(?:won|can)['’]?t happen|"
    r"\bfaux[- ](?:news|outrage|pas)\b"
)
"""These have the words of a correction, and are none."""
_INSULT = (
    r"\b(?:idiot|moron|stupid|dumb|imb[eé]cil|retard|scum|assh|bitch|fuck|stfu|shut up|liar|clown|loser|"
    r"pendej|est[uú]pid|mentiros|you(?:['’]?re| are) (?:a |an |so )?fake)"
)


def are_corrections(texts: pa.Array) -> Mask:
    """Marks the texts that call something false, and insult nobody."""
    found = matching(texts, _CORRECTION)
    some = texts.filter(found)
    found[found] = matching(without(some, _MISTAKABLE), _CORRECTION) & ~are_insults(some)
    return found


def are_insults(texts: pa.Array) -> Mask:
    return matching(texts, _INSULT)


def matching(texts: pa.Array, pattern: str) -> Mask:
    return np.array(pc.match_substring_regex(texts, pattern, ignore_case=True), np.bool_)


def without(texts: pa.Array, pattern: str) -> pa.Array:
    return pc.replace_substring_regex(texts, f"(?i){pattern}", " ")
