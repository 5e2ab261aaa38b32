"""Compares posts with fact checks, by meaning and by the words that they share.

The encoder finds candidates, but it takes any two texts on one subject for the same claim. So a match must
also share words, and words that are rare in the stream count most. A fact check that resembles much of the
stream must resemble a post all the more. The constants were chosen on the training part of CheckThat! 2020,
task 2, and on PHEME's claims.
"""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.factchecks import Collected, FactCheck, Vectors
from ...core.stories.stopwords import STOPWORDS
from ...core.stories.words import words_of
from .encoder import Encoder, plain

_CANDIDATES = 10
_MEANING, _ENOUGH_WORDS = 0.7, 6
"""The cosine's share of a similarity, and how many shared words earn the whole remainder."""
_CUT, _RISE_PER_TENFOLD, _LOWEST_CUT = 0.475, 0.05, 0.45
"""`_CUT` is the least similarity among 10,000 fact checks. It rises with more, as chance matches do."""
_USUAL_COSINE, _SUBJECT_DISCOUNT = 0.1, 0.6
"""A fact check's cosines lose this share of what its cosine with a tenth of the stories exceeds the usual."""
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
    check: FactCheck
    similarity: float


def text_of(check: FactCheck) -> str:
    return plain(f"{check.title or ''} {check.claim}")


class Stream:
    """What is common in a store's stories, and so tells no claims apart."""

    def __init__(self, texts: Sequence[str], vectors: Vectors) -> None:
        """Takes the `plain` texts of a sample of the stories, and their vectors."""
        counts = Counter(word for words in _words(texts) for word in words)
        halving = _HALVING_SHARE * (len(texts) + _ASSUMED_STORIES)
        self._weights = {word: halving / (halving + count - 1) for word, count in counts.items()}
        self._vectors = vectors.astype(np.float32)

    def weight_of(self, word: int) -> float:
        return self._weights.get(word, 1)

    def discounts(self, checks: NDArray[np.float32]) -> list[float]:
        """For each fact check's vector, how much of a cosine with it is owed to the stream's subject."""
        rank = len(self._vectors) // 10 + 10  # A small store's few stories may all make the claim.
        if rank > len(self._vectors):
            return [0.0] * len(checks)
        common = np.partition(checks @ self._vectors.T, -rank, axis=1)[:, -rank]
        return list(_SUBJECT_DISCOUNT * np.maximum(common - _USUAL_COSINE, 0).astype(float))


def _default_cut(count: int) -> float:
    return max(_CUT + _RISE_PER_TENFOLD * math.log10(max(count, 1) / 10_000), _LOWEST_CUT)


class Index:
    def __init__(self, collected: Collected) -> None:
        """Of fact checks with the same text, only the first is ever found."""
        places: dict[str, int] = {}
        for place, check in enumerate(collected.checks):
            places.setdefault(text_of(check), place)
        self.encoder = Encoder(collected.encoder)
        self._texts, self._checks = list(places), [collected.checks[place] for place in places.values()]
        self._vectors = collected.vectors[list(places.values())].astype(np.float32)
        self._uses = Counter[int]()
        for start in range(0, len(self._texts), 1000):
            self._uses.update(word for words in _words(self._texts[start : start + 1000]) for word in words)
        nearness = self._vectors @ np.array([*map(self.encoder, _PROBES)], np.float32).T
        self._not_understood = nearness.max(axis=1) > _PROBE_SIMILARITY
        self._cut = collected.min_similarity or _default_cut(int((~self._not_understood).sum()))

    def best(self, texts: Sequence[str], vectors: Vectors, stream: Stream) -> list[Found | None]:
        """Returns the best match, if any, for each `plain` text. Pass only a few hundred at a time."""
        cosines = vectors.reshape(-1, self._vectors.shape[1]).astype(np.float32) @ self._vectors.T
        count = min(_CANDIDATES, len(self._checks))
        candidates = [np.sort(np.argpartition(row, -count)[-count:]).tolist() for row in cosines]
        needed = list({place for some in candidates for place in some})
        claims = dict(zip(needed, _words([self._texts[place] for place in needed]), strict=True))
        discounts = dict(zip(needed, stream.discounts(self._vectors[needed]), strict=True))

        def weight_of(word: int) -> float:
            rarity = math.log((len(self._texts) + _ASSUMED_CHECKS) / self._uses[word]) / _RARE
            return stream.weight_of(word) * min(rarity, 1)

        def similarity(words: set[int], place: int, cosine: float) -> float:
            shared, size = words & claims[place], len(claims[place])
            if len(shared) < max(size / 2 * self._not_understood[place], 2):
                return 0
            overlap = min(sum(map(weight_of, shared)) / _ENOUGH_WORDS, 1)
            return _MEANING * (cosine - discounts[place]) + (1 - _MEANING) * overlap

        found: list[Found | None] = []
        for words, row, some in zip(_words(texts), cosines, candidates, strict=True):
            similarities = {place: similarity(words, place, float(row[place])) for place in some}
            place, best = max(similarities.items(), key=itemgetter(1))
            found.append(Found(self._checks[place], round(float(best), 3)) if best >= self._cut else None)
        return found


def _words(texts: Sequence[str]) -> list[set[int]]:
    """Returns the hashes of each text's content words."""
    words = words_of(texts)
    is_kept = (words.salience > 0.25) & ~np.isin(words.hash, _STOPWORDS)
    hashes, bounds = words.hash[is_kept].tolist(), np.searchsorted(words.text[is_kept], range(len(texts) + 1))
    return [set(hashes[start:end]) for start, end in pairwise(bounds.tolist())]
