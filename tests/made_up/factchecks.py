"""Made-up fact checks of the stories in `stories`, and a tiny encoder to match them with."""

import csv
import json
import re

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from tests.made_up.stories import BRIDGE, COMET, post

BRIDGE_CHECK = (BRIDGE, "Did the mayor ban bicycles?", "False", "https://www.checks.example/bridge")
COMET_CHECK = (COMET, "", "True", "https://checks.example/comet")
OTHER = "Seven otters escape from Lisbon aquarium overnight"


def story(number, text, minute=0):
    """A post and two retweets of it, the fewest that make a story."""
    retweets = (post(10 * number + n, text, minute=minute + n, retweet_of=str(number)) for n in (1001, 1002))
    return [post(number, text, minute=minute), *retweets]


def write_table(path, *checks):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("claim", "title", "verdict", "url"), *checks])
    return path


def write_encoder(folder, seed):
    """Saves an ONNX sentence encoder that gives each known word a random vector."""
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
