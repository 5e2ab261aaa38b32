"""Whether the posts that `label` offers teach more than random ones: `python -m benchmarks.suggestions`.

The posts are tagged with a language that the shipped model does not know, since it learnt from these sets.
The method was chosen on three other sets: infodemic-en, monkeypox-2022 and mide22-en.
"""

from itertools import islice

import numpy as np
from sklearn.metrics import roc_auc_score

from credstream.core.post import Content
from credstream.core.records import StoredPost
from credstream.models.adaptation import TextLearner
from credstream.models.bundle import read_parts
from credstream.models.part import SHIPPED
from credstream.models.suggestions import most_typical
from credstream.runtime.table_files import read_table

from .inputs import TWEETS
from .measuring import heading, show

SETS = ("covid-rumor-2020", "constraint-2021", "twitter15")
OFFERED, TESTED, LABELS, SEEDS = 800, 450, 100, 5


def compare(name: str, seed: int) -> list[float]:
    table = read_table(
        TWEETS.parent / "labels" / "veracity" / f"{name}.csv.zst", {"text": (), "label": ()}, ()
    )
    rows = [row.cells for row in table if row.cells["label"] in ("trusted", "untrusted")]
    rows = [rows[at] for at in np.random.default_rng(seed).permutation(len(rows))[: OFFERED + TESTED]]
    posts = [StoredPost(str(at), "a", content=Content(row["text"]), lang="xx") for at, row in enumerate(rows)]
    learner = TextLearner(read_parts(SHIPPED, ["trust"])["trust"], posts)
    trusted, tested = np.array([row["label"] == "trusted" for row in rows]), np.arange(OFFERED, len(rows))
    offered = most_typical([row["text"] for row in rows[:OFFERED]], np.ones(OFFERED), [])
    fits = (
        learner.fit(at, trusted[at]) for at in (np.fromiter(islice(offered, LABELS), int), np.arange(LABELS))
    )
    return [
        roc_auc_score(trusted[tested], np.nan_to_num(learner.predict(fit, tested), nan=0.5)) for fit in fits
    ]


if __name__ == "__main__":
    heading(f"AUC after {LABELS} labels", "offered", "random")
    for each in SETS:
        show(
            each, *(f"{mean:.3f}" for mean in np.mean([compare(each, seed) for seed in range(SEEDS)], axis=0))
        )
