"""Made-up texts for the trust model, and their scores."""

from collections import namedtuple
from random import Random

from credstream.core.post import Content
from credstream.core.records import StoredPost
from credstream.models.text_features import REASONS
from credstream.models.trust import TrustModel
from credstream.training.label_files import Example
from tests.support.models import text_rows

Scores = namedtuple("Scores", TrustModel.columns)
NO_WORDS, UNFAMILIAR = REASONS[1:]

RUMOUR = "BREAKING: unconfirmed reports say two people are missing, sources claim"
OPINION = "Our thoughts are with everyone tonight. We stand together for freedom"
FILLER = "bridge river market station morning harbour street garden school tower valley museum"


def post(text, lang="en", **content):
    return StoredPost("1", content=Content(text, **content), lang=lang)


def score(model, text, lang="en", **content):
    return Scores(*text_rows(model, [post(text, lang, **content)])[0])


def trust(model, text, lang="en"):
    return score(model, text, lang).text_trust


def made_up(trusted="official confirmed verified", untrusted="allegedly supposedly rumoured", filler=FILLER):
    random = Random(0)
    return [
        Example(
            " ".join([random.choice(cues.split()), *random.sample(filler.split(), 4)]), label, f"e{n % 3}"
        )
        for n in range(45)
        for label, cues in ((True, trusted), (False, untrusted))
    ]
