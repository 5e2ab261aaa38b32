"""Made-up posts with labels, in Russian, which the shipped text model does not know."""

import random

from tests.made_up.tweets import tweet, user

WORDS = {
    "trusted": ["министерство", "подтвердило", "отчёт", "данные", "исследование", "опубликовано"],
    "untrusted": ["скрывают", "заговор", "сенсация", "перешлите", "молчат", "шокирующая"],
}
FILLERS = ["город", "вода", "мост", "школа", "поезд", "рынок", "река", "завод", "дорога", "больница"]


def post(number, verdict):
    rng = random.Random(number)
    words = rng.sample(WORDS[verdict], 2) + rng.sample(FILLERS, 5)
    return tweet(number, user(number), " ".join(rng.sample(words, len(words))), lang="ru")


VERDICTS = {number: ("trusted", "untrusted")[number % 2] for number in range(100, 160)}
POSTS = [post(*each) for each in VERDICTS.items()]
LABELS = [{"post_id": number, "label": verdict} for number, verdict in VERDICTS.items()]
