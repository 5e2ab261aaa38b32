"""Compares posts with fact checks, by meaning and by the words that they share.

The encoder finds candidates, but it takes any two texts on one subject for the same claim. So a match must
also share words, and words that are rare in the stream count most. A fact check that resembles much of the
stream must resemble a post all the more, and so must one among many that resemble that post. The constants
were chosen on the training part of CheckThat! 2020, task 2, and on PHEME's claims.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.factchecks import Collected, FactCheck, Vectors
from ...core.stories.stopwords import STOPWORDS
from ...core.stories.words import words_of
from .encoder import Encoder, plain

_CANDIDATES, _CUT = 20, 0.45
_MEANING, _ENOUGH_WORDS = 0.625, 6
"""The cosine's share of a similarity, and how many shared words earn the whole remainder."""
_USUAL_COSINE, _SUBJECT_DISCOUNT = 0.1, 0.4
"""A fact check's cosines lose this share of what its cosine with a tenth of the stories exceeds the usual."""
_USUAL_RUNNER_UP, _CROWD_DISCOUNT = 0.29, 0.75
"""A post's cosines lose this share of what its last candidate's exceeds the usual.

A post on a much checked subject is near some fact check by chance, and the more so in a long list.
"""
_STEPS = 2**11
_HALVING_SHARE, _ASSUMED_STORIES = 0.03, 300
"""A word counts half if this share of the stories has it.

Assumed stories are added to the real ones, so that a handful of stories cannot make a word common.
"""

_RARE, _ASSUMED_CHECKS = 5.5, 500
"""A word also counts less if its inverse document frequency among the fact checks is below `_RARE`."""

_PROBE_SIMILARITY = 0.35
_PROBES = (
    "Ayer por la tarde mi vecina dijo que no quería volver a pintar la puerta de la cocina",
    "Ontem à tarde a minha vizinha disse que não queria voltar a pintar a porta da cozinha",
    "Hier après-midi ma voisine a dit qu'elle ne voulait pas repeindre la porte de la cuisine",
    "Gestern Nachmittag sagte meine Nachbarin, dass sie die Küchentür nicht noch einmal streichen will",
    "Ieri pomeriggio la mia vicina ha detto che non voleva ridipingere la porta della cucina",
    "Wczoraj po południu sąsiadka powiedziała, że nie chce znowu malować drzwi do kuchni",
    "Dün öğleden sonra komşum mutfak kapısını yeniden boyamak istemediğini söyledi",
    "Kemarin sore tetangga saya mengatakan bahwa dia tidak mau mengecat pintu dapur lagi",
    "Вчера днём соседка сказала, что не хочет снова красить дверь на кухне",
    "Χθες το απόγευμα η γειτόνισσα είπε ότι δεν θέλει να ξαναβάψει την πόρτα της κουζίνας",
    "قالت جارتي أمس إنها لا تريد طلاء باب المطبخ مرة أخرى",
    "אתמול השכנה שלי אמרה שהיא לא רוצה לצבוע שוב את דלת המטבח",
    "कल मेरी पड़ोसन ने कहा कि वह रसोई का दरवाज़ा फिर से नहीं रंगना चाहती",
    "গতকাল আমার প্রতিবেশী বললেন যে তিনি রান্নাঘরের দরজা আবার রং করতে চান না",
    "சமையலறை கதவுக்கு மீண்டும் வண்ணம் பூச விரும்பவில்லை என்று அவர் நேற்று கூறினார்",
    "వంటగది తలుపుకు మళ్ళీ రంగు వేయాలని లేదని ఆమె నిన్న చెప్పింది",
    "เมื่อวาน เพื่อนบ้านบอกว่า ไม่อยากทาสี ประตูห้องครัว อีกแล้ว",
    "昨日の午後、隣の人は台所のドアをもう塗り直したくないと言っていました",
    "昨天下午我的邻居说她不想再给厨房的门刷油漆了",
    "어제 오후에 이웃이 부엌 문을 다시 칠하고 싶지 않다고 말했습니다",
)
"""A made-up remark about a kitchen door, in 20 languages.

An encoder gives similar vectors to all texts in a language that it cannot read. So a fact check close to a
probe was not understood, and matches only a post that has half of its words.
"""

_STOPWORDS = words_of(STOPWORDS.split()).hash


class Found(NamedTuple):
    check: FactCheck | None
    similarity: float
    is_final: bool
    """The post would find nothing in any other stream either."""


def text_of(check: FactCheck) -> str:
    return plain(f"{check.title or ''} {check.claim}")


class Stream:
    """What is common in a store's stories, and so tells no claims apart."""

    def __init__(self, texts: Sequence[str], vectors: Vectors) -> None:
        """Takes the `plain` texts of a sample of the stories, and their vectors."""
        counts = Counter(word for words in _words(texts) for word in words)
        halving = _HALVING_SHARE * (len(texts) + _ASSUMED_STORIES)
        self._weights = {word: halving / (halving + count - 1) for word, count in counts.items()}
        self._vectors = _rounded(vectors)

    def weight_of(self, word: int) -> float:
        return self._weights.get(word, 1)

    def discounts(self, checks: NDArray[np.float32]) -> list[float]:
        """For each fact check's vector, how much of a cosine with it is owed to the stream's subject."""
        rank = len(self._vectors) // 10 + 10  # A small store's few stories may all make the claim.
        if rank > len(self._vectors):
            return [0.0] * len(checks)
        common = np.partition(checks @ self._vectors.T, -rank, axis=1)[:, -rank]
        return [_SUBJECT_DISCOUNT * max(each - _USUAL_COSINE, 0) for each in common.tolist()]


class Index:
    def __init__(self, collected: Collected) -> None:
        """Of fact checks with the same text, only one is ever found. Their order makes no difference."""
        checks, places = collected.checks, dict[str, int]()
        for place in sorted(range(len(checks)), key=lambda place: _precedence(checks[place])):
            places.setdefault(text_of(checks[place]), place)
        self.encoder = Encoder(collected.encoder)
        self._texts, self._checks = list(places), [checks[place] for place in places.values()]
        self._vectors = _rounded(collected.vectors[list(places.values())])
        self._uses = Counter[int]()
        for start in range(0, len(self._texts), 1000):
            self._uses.update(word for words in _words(self._texts[start : start + 1000]) for word in words)
        nearness = self._vectors @ _rounded(np.array([*map(self.encoder, _PROBES)])).T
        self._not_understood = nearness.max(axis=1) > _PROBE_SIMILARITY
        self._cut = collected.min_similarity or _CUT

    def best(self, texts: Sequence[str], vectors: Vectors, stream: Stream) -> list[Found]:
        """Returns the best match, if any, for each `plain` text. Pass only a few hundred at a time."""
        cosines = _rounded(vectors).reshape(-1, self._vectors.shape[1]) @ self._vectors.T
        candidates = [_candidates(row) for row in cosines]
        needed = list({place for some in candidates for place in some})
        claims = dict(zip(needed, _words([self._texts[place] for place in needed]), strict=True))
        discounts = dict(zip(needed, stream.discounts(self._vectors[needed]), strict=True))

        found = []
        for words, some in zip(_words(texts), candidates, strict=True):
            check, best, is_final = None, 0.0, True
            for place, cosine in some.items():
                shared = words & claims[place]
                if len(shared) < max(len(claims[place]) / 2 * self._not_understood[place], 2):
                    continue
                rarities = {word: self._rarity(word) for word in shared}
                # The stream can only lower a similarity.
                if _similarity(cosine, rarities.values()) < self._cut:
                    continue
                is_final = False
                weights = [rarity * stream.weight_of(word) for word, rarity in rarities.items()]
                similarity = _similarity(cosine - discounts[place], weights)
                if similarity >= self._cut and similarity > best:
                    check, best = self._checks[place], similarity
            found.append(Found(check, round(best, 3), is_final))
        return found

    def _rarity(self, word: int) -> float:
        return min(math.log((len(self._texts) + _ASSUMED_CHECKS) / self._uses[word]) / _RARE, 1)


def _candidates(cosines: NDArray[np.float32]) -> dict[int, float]:
    """The places of the nearest fact checks, and their cosines less the discount for a crowd."""
    count = min(_CANDIDATES, len(cosines))
    places = np.sort(np.argpartition(cosines, -count)[-count:])
    runner_up = float(cosines[places].min()) if count == _CANDIDATES else 0
    discount = _CROWD_DISCOUNT * max(runner_up - _USUAL_RUNNER_UP, 0)
    return {place: float(cosines[place]) - discount for place in places.tolist()}


def _similarity(cosine: float, shared_words: Iterable[float]) -> float:
    return _MEANING * cosine + (1 - _MEANING) * min(math.fsum(shared_words) / _ENOUGH_WORDS, 1)


def _precedence(check: FactCheck) -> tuple[bool, str]:
    """Those with a verdict come first."""
    return not check.verdict, repr(check)


def _rounded(vectors: Vectors) -> NDArray[np.float32]:
    """Rounds unit vectors so that their products are exact in 32 bits.

    Otherwise the last bits of a cosine would depend on the other rows of its matrix.
    """
    steps = vectors.astype(np.float32)
    steps *= _STEPS
    np.rint(steps, out=steps)
    steps /= _STEPS
    return steps


def _words(texts: Sequence[str]) -> list[set[int]]:
    """Returns the hashes of each text's content words."""
    words = words_of(texts)
    is_kept = (words.salience > 0.25) & ~np.isin(words.hash, _STOPWORDS)
    hashes, bounds = words.hash[is_kept].tolist(), np.searchsorted(words.text[is_kept], range(len(texts) + 1))
    return [set(hashes[start:end]) for start, end in pairwise(bounds.tolist())]
