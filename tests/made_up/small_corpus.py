"""About 45 made-up posts on two topics, some with markup, terminal escapes or spreadsheet formulas."""

from tests.made_up.tweets import delete, retweet, tweet, user
from tests.support.pipeline import Pipeline

TOPICS = ["tea=tea", "rain & #wind=rain"]
MARKUP = '<img src="/static/icon.svg" onload="document.title=\'hacked\'"><b>tea</b> [bold red]x[/]'
ESCAPES = "tea \x1b[2J\x1b]0;title\x07 \x9b31m \u202eevil"
FORMULAS = ["=1+1 tea", "+1 tea", "-1 tea", "@SUM(A1) tea", "'tea", "\ttea", "\rtea"]
RUMOUR = "BREAKING: the elites are secretly hiding poison in our tea, the whole hoax is staged"

STAR = user(1, 90_000, 10, verified=True)
PRANKSTER = user(2, 500, 400) | {"screen_name": "<i>\x1b[31m[/]", "name": f"{MARKUP}{ESCAPES}"}
LONER = user(3, 0, 5)
MODEST = user(4, 1, 5000)


def records():
    rumour = tweet(103, user(5, 2345, 678), RUMOUR, retweets=40)
    gone = tweet(104, STAR, "tea, soon deleted")
    return [
        tweet(100, STAR, "tea in the rain", retweets=30),
        tweet(101, STAR, 'more "tea",\nplease', retweets=10),
        tweet(102, STAR, "rain again", retweets=2),
        retweet(200, LONER, rumour),
        retweet(201, LONER, gone),
        delete(104),
        tweet(110, PRANKSTER, MARKUP),
        tweet(111, PRANKSTER, ESCAPES),
        tweet(112, MODEST, "un tea", lang="fr"),
        *(tweet(120 + n, user(6), text) for n, text in enumerate(FORMULAS)),
        *(tweet(300 + n, user(10 + n, 100 * (n % 7 + 1)), "tea today", retweets=n % 2) for n in range(30)),
    ]


def fill(store):
    """Stores, scores and analyses the posts. Returns the pipeline, to which a test can feed more."""
    return Pipeline(store, TOPICS).feed(*records()).settle()
