import keras
import numpy as np
import pytest
from keras import layers

from credstream.models.part import Network
from credstream.training.onnx_export import to_onnx

pytestmark = pytest.mark.slow


def assert_same_outputs(model, **inputs):
    random = np.random.default_rng(0)
    for weight in model.trainable_weights:
        weight.assign(random.normal(0, 0.5, weight.shape))
    expected = model([inputs[tensor.name] for tensor in model.inputs])
    np.testing.assert_allclose(Network(to_onnx(model))(**inputs), expected, atol=1e-5)


@pytest.mark.parametrize("padding", ["valid", "same", "causal"])
def test_a_convolution_beside_dense_layers(padding):
    history, now = keras.Input((8, 3), name="history"), keras.Input((4,), name="now")
    steps = layers.Conv1D(5, 2, padding=padding, dilation_rate=3, activation="relu")(history)
    joined = layers.Concatenate()([layers.GlobalAveragePooling1D()(steps), layers.Flatten()(steps), now])
    hidden = layers.Dropout(0.5)(layers.Dense(6, activation="gelu")(joined))
    model = keras.Model([history, now], layers.Dense(1)(hidden))
    random = np.random.default_rng(1)
    assert_same_outputs(
        model, history=random.random((7, 8, 3), np.float32), now=random.random((7, 4), np.float32)
    )


@pytest.mark.parametrize("wrap", [layers.Bidirectional, lambda layer: layer], ids=["BiLSTM", "LSTM"])
def test_stacked_lstms_skip_the_padding(wrap):
    words = keras.Input((None,), dtype="int32", name="words")
    steps = layers.SpatialDropout1D(0.2)(layers.Embedding(9, 4)(words))
    mask = keras.ops.not_equal(words, 0)
    steps = wrap(layers.LSTM(5, return_sequences=True))(steps, mask=mask)
    state = wrap(layers.LSTM(3))(steps, mask=mask)
    model = keras.Model([words], layers.Dense(5, activation="softmax")(state))
    assert_same_outputs(model, words=np.array([[3, 1, 8, 2], [5, 4, 0, 0], [0, 0, 0, 0]], np.int32))


def test_an_unknown_layer_is_named():
    steps = keras.Input((4, 2))
    with pytest.raises(NotImplementedError, match="GRU"):
        to_onnx(keras.Model(steps, layers.GRU(2)(steps)))
