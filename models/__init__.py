"""The learned scores: features, networks, training, evaluation and serving."""

import os

# TensorFlow reads these when training imports it. The networks are too small to gain from threads or oneDNN,
# and without them a seed gives the same weights on every run.
for _name, _value in {
    "KERAS_BACKEND": "tensorflow",
    "TF_CPP_MIN_LOG_LEVEL": "2",
    "TF_ENABLE_ONEDNN_OPTS": "0",
    "TF_NUM_INTEROP_THREADS": "1",
    "TF_NUM_INTRAOP_THREADS": "1",
}.items():
    os.environ.setdefault(_name, _value)
