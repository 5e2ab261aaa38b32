"""The learned scores, as a running store needs them. `credstream.training` makes them.

Start with `serving.py`, whose `Bundle` scores a batch. A bundle (`bundle.py`) has one part (`part.py`) for
each model in `PARTS`: `trust.py` and `mention.py` score posts, `account.py` and `authenticity.py` accounts.
`reasons.py` explains an authenticity score, `adaptation.py` fits models to the user's labels, and
`factchecks/` matches posts with fact checks.
"""

import os

PARTS = {
    "account": "ClassModel",
    "mention": "MentionModel",
    "trust": "TrustModel",
    "authenticity": "AuthenticityModel",
}
"""Each part's module in this package, and the class in it that serves the part."""

# The libraries read these variables when they are imported.
for _name, _value in {
    # ONNX Runtime's official builds send usage events to Microsoft unless this is set.
    "ORT_DISABLE_TELEMETRY": "1",
    # The networks are too small to gain from threads or oneDNN, and without those a seed gives the same
    # weights on every run.
    "KERAS_BACKEND": "tensorflow",
    "TF_CPP_MIN_LOG_LEVEL": "2",
    "TF_ENABLE_ONEDNN_OPTS": "0",
    "TF_NUM_INTEROP_THREADS": "1",
    "TF_NUM_INTRAOP_THREADS": "1",
}.items():
    os.environ.setdefault(_name, _value)
