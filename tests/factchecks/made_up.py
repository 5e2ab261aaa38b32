"""Made-up fact checks of the made-up stories, and a small encoder that gives each word a random direction."""

import csv
import json
import re

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from credstream.queries.filters import Filter
from credstream.queries.stories.factchecks import factcheck_matches
from credstream.queries.stories.ranking import rank_stories
from tests.tales import BRIDGE, COMET, post

BRIDGE_CHECK = (BRIDGE, "Did the mayor ban bicycles?", "False", "https://www.checks.example/bridge")
COMET_CHECK = (COMET, "", "True", "https://checks.example/comet")
OTHER = "Seven otters escape from Lisbon aquarium overnight"


def story(number, text, minute=0):
    retweets = (post(10 * number + n, text, minute=minute + n, retweet_of=str(number)) for n in (1001, 1002))
    return [post(number, text, minute=minute), *retweets]


def write_table(path, *checks):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("claim", "title", "verdict", "url"), *checks])
    return path


def matches(store):
    """By the story's first post."""
    firsts = {row.story_id: row.first_post_id for row in rank_stories(store, Filter(), limit=1000).stories}
    return {firsts[key]: match for key, match in factcheck_matches(store, firsts).items()}


def verdicts(store):
    return {first: match.verdict for first, match in matches(store).items()}


def write_encoder(folder, seed):
    words = ["[UNK]", *sorted(set(re.findall(r"\w+", f"{BRIDGE} {COMET} {OTHER}".lower())))]
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "unk_token": "[UNK]", "vocab": {w: n for n, w in enumerate(words)}},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    directions = np.random.default_rng(seed).normal(size=(len(words), 64)).astype(np.float32)
    directions[0] = 0
    graph = helper.make_graph(
        [helper.make_node("Gather", ["directions", "input_ids"], ["tokens"])],
        "made-up",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, None])],
        [helper.make_tensor_value_info("tokens", TensorProto.FLOAT, [1, None, 64])],
        [numpy_helper.from_array(directions, "directions")],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    return folder
