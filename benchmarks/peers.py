"""What credstream is compared with. Neither peer is charged for its imports or for loading models."""

import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
import pymongo
import twitwi

from .inputs import lines

USUAL_STACK_SAMPLE, BATCH, PADDED_TO, VOCABULARY = 6000, 1000, 150, 20_000


def twitwi_rate(archives: Sequence[Path]) -> float:
    """Only decompressing, parsing and normalising, embedded posts included."""
    count, started = 0, time.perf_counter()
    for line in lines(archives):
        count += 1
        with suppress(ValueError, KeyError):  # it cannot read a notice, or a `source` that is not a link
            twitwi.normalize_tweet(json.loads(line), extract_referenced_tweets=True)
    return count / (time.perf_counter() - started)


def usual_stack_rate(archives: Sequence[Path], mongodb_url: str, spacy_model: Path) -> float:
    """json, spaCy, one Keras BiLSTM and bulk upserts, in batches. No equations, and no other model."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    import keras
    import spacy

    nlp = spacy.load(spacy_model, disable=["parser", "ner"])
    layers = keras.layers
    bilstm = layers.Bidirectional(layers.LSTM(64))
    model = keras.Sequential(
        [layers.Embedding(VOCABULARY, 64), bilstm, layers.Dense(5, activation="softmax")]
    )
    model.predict(np.zeros((BATCH, PADDED_TO)), batch_size=256, verbose=0)
    sample = list(islice(lines(archives), 0, 30 * USUAL_STACK_SAMPLE, 30))

    with pymongo.MongoClient(mongodb_url) as client:
        database, started = client.get_default_database(), time.perf_counter()
        for start in range(0, len(sample), BATCH):
            posts = [json.loads(line) for line in sample[start : start + BATCH]]
            texts = nlp.pipe((post["text"] for post in posts), batch_size=256)
            tokens = [[word.lemma % VOCABULARY for word in text if not word.is_stop] for text in texts]
            padded = keras.utils.pad_sequences(tokens, PADDED_TO)
            classes = model.predict(padded, batch_size=256, verbose=0).argmax(axis=1).tolist()
            accounts = [post["user"] | {"class": each} for post, each in zip(posts, classes, strict=True)]
            for collection, documents in (database.posts, posts), (database.accounts, accounts):
                writes = [
                    pymongo.UpdateOne({"_id": d["id_str"]}, {"$set": d}, upsert=True) for d in documents
                ]
                collection.bulk_write(writes, ordered=False)
        return len(sample) / (time.perf_counter() - started)
