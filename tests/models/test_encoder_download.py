"""Which files are taken from the Hugging Face Hub. Tests stay off the network, so its client is replaced."""

import pytest
from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

from credstream.core.errors import CredstreamError
from credstream.models.factchecks.encoder import DEFAULT_ENCODER, fetch_encoder


@pytest.fixture
def failures(monkeypatch, tmp_path):
    """The error that each file's download raises. Any other file holds its own name and revision."""
    by_file = {}

    def download(_, file, revision):
        if file in by_file:
            raise by_file[file]
        path = tmp_path / file.replace("/", "-")
        path.write_text(f"{file} at {revision}")
        return str(path)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    return by_file


def test_the_default_is_the_measured_graph_or_an_error(failures):
    files = fetch_encoder(DEFAULT_ENCODER)
    assert files.graph == b"onnx/model_quantized.onnx at 751bff37182d3f1213fa05d7196b954e230abad9"
    assert files.tokenizer == b"tokenizer.json at 751bff37182d3f1213fa05d7196b954e230abad9"
    failures["onnx/model_quantized.onnx"] = EntryNotFoundError("404")
    with pytest.raises(CredstreamError, match="Cannot get a graph"):
        fetch_encoder(DEFAULT_ENCODER)


@pytest.mark.parametrize("name", [DEFAULT_ENCODER, "made-up/encoder"])
@pytest.mark.parametrize("error", [LocalEntryNotFoundError("no answer"), TimeoutError("no answer")])
def test_a_failed_download_leads_to_no_other_graph(failures, name, error):
    failures["onnx/model_quantized.onnx"] = error
    with pytest.raises(CredstreamError, match="no answer"):
        fetch_encoder(name)


def test_another_model_may_have_only_a_full_graph(failures):
    failures["onnx/model_quantized.onnx"] = EntryNotFoundError("404")
    assert fetch_encoder("made-up/encoder").graph == b"onnx/model.onnx at None"
