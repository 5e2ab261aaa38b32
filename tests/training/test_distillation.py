import numpy as np
import spacy

from credstream.models.text import Token
from credstream.training.distillation import distil


def test_distilling_keeps_only_words_that_the_pipeline_knows(tmp_path):
    nlp = spacy.blank("en")
    for word in ("geese", "madeup", "Lisbon"):
        nlp.vocab.set_vector(word, np.ones(4, np.float32))
    ruler = nlp.add_pipe("attribute_ruler")
    ruler.add([[{"LOWER": "geese"}]], {"LEMMA": "goose", "POS": "NOUN"})
    ruler.add([[{"TEXT": "Lisbon"}]], {"LEMMA": "Lisbon", "POS": "PROPN"})
    ruler.add([[{"LOWER": "zzyzxq"}]], {"LEMMA": "zzyzxq", "POS": "NOUN"})
    nlp.to_disk(tmp_path)
    lexicon = distil(tmp_path, ["@madeup geese zzyzxq"] * 3)
    assert lexicon.tags == {"geese": "NOUN", "lisbon": "PROPN"}
    assert lexicon.token("geese") == Token("goose", "NOUN")
