"""The paper's first experiment: text statistics and parts of speech by class, and what they predict."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from ....core.errors import CredstreamError
from ...arrays import Floats, Indexes
from ...text import Lemmatizer, Lexicon
from ..report import Percent, Report
from .classes import CLASSES
from .readability import INDEXES, statistics

Tagger = Callable[[Sequence[str]], Iterable[Iterable[str]]]
"""Returns the parts of speech of each text."""

_TAGS_PLOTTED = 10
_TREE_FOLDS = 10


def tagger(spacy_model: str | None) -> Tagger:
    """A spaCy pipeline gives the paper's Penn tags. Without one, the shipped lexicon gives universal tags."""
    if spacy_model is None:
        lemmatizer = Lemmatizer(Lexicon.shipped())
        return lambda texts: ((token.tag for token in lemmatizer.read(text)) for text in texts)
    import spacy

    try:
        nlp = spacy.load(spacy_model, exclude=["parser", "ner", "lemmatizer"])
    except OSError as error:
        raise CredstreamError(f"Cannot load the spaCy model {spacy_model}: {error}") from error
    return lambda texts: ((token.tag_ for token in doc if not token.is_space) for doc in nlp.pipe(texts))


def describe_statistics(report: Report, texts: Sequence[str], classes: Indexes) -> Floats:
    measured = [statistics(text) for text in texts]
    names, table = list(measured[0]), np.array([list(each.values()) for each in measured])
    means = _class_means(table, classes)
    report.section(
        "Text statistics and readability",
        "The paper found that length follows trust, and readability does not.",
    )
    rows = list(zip(names, *means, table.std(axis=0), strict=True))
    columns = [*CLASSES, "standard deviation"]
    report.table("Mean per answer", ["Statistic", *columns], [row for row in rows if row[0] not in INDEXES])
    lengths = [names.index("Words"), names.index("Unique words"), names.index("Complex words")]
    by_class = dict(zip(CLASSES, means[:, lengths], strict=True))
    report.bars("Length by class", [names[each] for each in lengths], by_class, y="Mean per answer")
    note = "Higher is harder to read, except for Flesch. Syllables are estimated from spelling."
    report.table("Readability", ["Index", *columns], [row for row in rows if row[0] in INDEXES], note)
    return table


def describe_tags(report: Report, tagged: Iterable[Iterable[str]], classes: Indexes) -> Floats:
    counts = [Counter(tags) for tags in tagged]
    tags = [tag for tag, _ in Counter(tag for each in counts for tag in each.elements()).most_common()]
    table = np.array([[each[tag] for tag in tags] for each in counts], float)
    means = _class_means(table, classes)
    shares = means / means.sum(axis=1, keepdims=True)
    report.section("Parts of speech", "Counts grow with length. The shares show whether the mix differs too.")
    commonest = dict(zip(CLASSES, means[:, :_TAGS_PLOTTED], strict=True))
    report.bars("The commonest tags", tags[:_TAGS_PLOTTED], commonest, y="Mean per answer")
    report.table(
        "Mean per answer, and share of the class's tokens",
        ["Tag", *CLASSES, *(f"{name}, share" for name in CLASSES)],
        ([tag, *means[:, column], *map(Percent, shares[:, column])] for column, tag in enumerate(tags)),
    )
    return table


def classify_four_ways(report: Report, features: Floats, classes: Indexes, folds: int, seed: int) -> None:
    def predicted(model: object, count: int) -> Indexes:
        splits = StratifiedKFold(count, shuffle=True, random_state=seed)
        return np.asarray(cross_val_predict(model, features, classes, cv=splits))

    sizes = np.bincount(classes)
    folds = min(folds, int(sizes.min()))
    models = {
        "Naive Bayes": (GaussianNB(), folds, Percent(0.34)),
        "Random forest": (RandomForestClassifier(random_state=seed), _TREE_FOLDS, None),
        "Decision tree": (DecisionTreeClassifier(random_state=seed), _TREE_FOLDS, None),
    }
    said = {name: predicted(model, count) for name, (model, count, _) in models.items()}
    report.section("Four classes at once", "From the statistics, the readability indexes and the tag counts.")
    report.table(
        "Cross-validated accuracy",
        ["Model", "Folds", "Accuracy", "Paper"],
        [
            *(
                [name, count, Percent(np.mean(said[name] == classes)), paper]
                for name, (_, count, paper) in models.items()
            ),
            ["Largest class", None, Percent(sizes.max() / sizes.sum()), None],
        ],
    )
    matrix = dict(zip(CLASSES, confusion_matrix(classes, said["Naive Bayes"]), strict=True))
    report.heatmap("Confusion matrix of Naive Bayes", CLASSES, matrix, x="Predicted", y="Actual")


def _class_means(table: Floats, classes: Indexes) -> Floats:
    return np.array([table[classes == number].mean(axis=0) for number in range(len(CLASSES))])
