"""Text statistics, and the six readability indexes made from them."""

import re
from math import sqrt

_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|(?<=[.!?][\"”)])\s|\n\n")
_VOWELS = re.compile("[aeiouy]+")
_SILENT_ENDING = re.compile(r"(?:[^aeiouyl]e|[aeiouyl]le|[^aeiouytd]ed|[^aeiouylcgsxzh]es)$")

INDEXES = ("Kincaid", "Fog", "SMOG", "Flesch", "Coleman-Liau", "ARI")


def syllables(word: str) -> int:
    """Estimates the number of syllables from English spelling."""
    return max(1, len(_VOWELS.findall(word)) - bool(_SILENT_ENDING.search(word)))


def word_count(text: str) -> int:
    return len(_WORD.findall(text))


def statistics(text: str) -> dict[str, float]:
    """The text must have at least one word. A complex word has three syllables or more."""
    words = _WORD.findall(text.lower())
    sentences = sum(1 for part in _SENTENCE_END.split(text) if _WORD.search(part))
    sounds = [syllables(word) for word in words]
    characters, complex_words = sum(map(len, words)), sum(count >= 3 for count in sounds)
    per_sentence, per_word = len(words) / sentences, sum(sounds) / len(words)
    return {
        "Sentences": sentences,
        "Words": len(words),
        "Characters": characters,
        "Syllables": sum(sounds),
        "Complex words": complex_words,
        "Unique words": len(set(words)),
        "Words per sentence": per_sentence,
        "Syllables per word": per_word,
        "Complex words per 100": 100 * complex_words / len(words),
        "Kincaid": 0.39 * per_sentence + 11.8 * per_word - 15.59,
        "Fog": 0.4 * (per_sentence + 100 * complex_words / len(words)),
        "SMOG": 1.043 * sqrt(30 * complex_words / sentences) + 3.1291,
        "Flesch": 206.835 - 1.015 * per_sentence - 84.6 * per_word,
        "Coleman-Liau": 5.88 * characters / len(words) - 29.6 / per_sentence - 15.8,
        "ARI": 4.71 * characters / len(words) + 0.5 * per_sentence - 21.43,
    }
