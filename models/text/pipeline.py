"""Finds spaCy's large English model, which only the rebuild of the shipped bundle needs."""

import os
from pathlib import Path

from ...core.errors import CredstreamError

PIPELINE_VARIABLE = "CREDSTREAM_SPACY_PIPELINE"


def large_english_pipeline() -> Path:
    folder = os.environ.get(PIPELINE_VARIABLE)
    if not folder or not Path(folder, "config.cfg").is_file():
        raise CredstreamError(
            f"Set {PIPELINE_VARIABLE} to the folder of en_core_web_lg that holds config.cfg, "
            "or run `make bundle`, which downloads it."
        )
    return Path(folder)
