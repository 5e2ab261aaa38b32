"""Whether a post disputes a given claim. All texts are made up."""

import pyarrow as pa
import pytest

from credstream.core.stories.disputes import dispute
from tests.made_up.stories import BRIDGE


def disputes(text, claim=BRIDGE):
    return dispute(pa.array([text]), claim)[0]


@pytest.mark.parametrize(
    "text",
    [
        "We withdraw our earlier report",
        "If you saw our post about the closure: it was incorrect",
        "La policía desmiente el cierre del puente",
        "@someone lol fake again",
        "I asked at the town hall this morning, where they were very patient with me, and it turns out that "
        "the whole thing is a hoax",
        "Quill did not ban any bicycles",
        "Not the Harbour Bridge",
        "That never happened",
        "The town hall has denied a viral message",
        "Quill bans bicycles from the bridge? A conspiracy theory",
    ],
)
def test_clear_words_a_negation_or_several_weak_signs_dispute(text):
    assert disputes(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        BRIDGE,
        "I am not happy that Quill bans bicycles",
        "Didn't Quill ban bicycles from Harbour Bridge last year?",
        "I hope this is untrue",
        "Quill did not ban any bicycles, you idiot",
        "Sadly not fake",
        "Another false flag",
        "Just seen on Faux News",
        "Good for Quill and for all of us who walk to work every morning, whatever the fake experts on "
        "television keep telling us",
        "What nonsense",
        "https://example.org/false",
    ],
)
def test_agreement_questions_wishes_insults_and_one_weak_sign_do_not(text):
    assert not disputes(text)


@pytest.mark.parametrize(
    "claim", ["Quill won't ban bicycles", "Quill denied a viral claim about bicycles", "", "(a+ [b #c"]
)
def test_repeating_a_claim_does_not_dispute_it(claim):
    assert not disputes(claim, claim)


def test_only_the_negated_sentence_of_a_claim_may_be_negated_again():
    claim = "Quill bans bicycles today. Night ferries are not running"
    assert disputes("Quill never banned bicycles", claim)
    assert not disputes("No night ferries running", claim)


def test_no_texts():
    assert dispute(pa.array([], pa.string()), BRIDGE).tolist() == []
