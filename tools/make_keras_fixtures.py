"""Remakes tests/fixtures/keras: tiny Keras models with random weights, converted by tf2onnx, and Keras's own outputs.

Run it in an environment of its own, with tensorflow-cpu and tf2onnx.
"""

from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
import tf2onnx
from keras import layers

FOLDER = Path(__file__).parent.parent / "tests" / "fixtures" / "keras"


def chain(*steps):
    def call(x):
        for step in steps:
            x = step(x)
        return x

    return call


def mobile(x):
    x = chain(layers.Rescaling(1 / 127.5, -1), layers.ZeroPadding2D(((0, 1), (0, 1))), layers.Conv2D(4, 3, 2))(x)
    y = chain(layers.DepthwiseConv2D(3, padding="same"), layers.BatchNormalization(), layers.Activation("silu"))(x)
    gate = chain(layers.GlobalAveragePooling2D(), layers.Dense(4, "hard_sigmoid"), layers.Reshape((1, 1, 4)))(y)
    return chain(layers.ReLU(6), layers.GlobalAveragePooling2D(), layers.Dense(3))(x + y * gate)


def unet(x):
    skip = layers.Conv2D(3, 3, padding="same", activation="elu")(x)
    low = layers.AveragePooling2D(3, 2, "same")(skip)
    ups = [layers.UpSampling2D()(low), layers.Conv2DTranspose(2, 3, 2, "same")(low)]
    return layers.Conv2D(2, 1, activation="softmax")(layers.Concatenate()([skip, *ups]))


def transformer(x):
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 4)(x, x))
    return chain(layers.Dense(6, "gelu"), layers.GlobalAveragePooling1D(), layers.Dense(2))(x)


def networks():
    yield "mlp", (5,), chain(layers.Dense(6, "selu"), layers.BatchNormalization(), layers.Dense(1, "sigmoid"))
    yield (
        "convnet",
        (9, 8, 1),
        chain(
            layers.Conv2D(4, 3, padding="same", activation="relu"),
            layers.MaxPooling2D(padding="same"),
            layers.Conv2D(3, 2, 2, "same", activation="relu"),
            layers.Flatten(),
            layers.Dense(4, "softmax"),
        ),
    )
    yield "mobile", (8, 8, 3), mobile
    yield "unet", (6, 8, 3), unet
    yield (
        "signal",
        (12, 3),
        chain(
            layers.Conv1D(4, 3, padding="causal", dilation_rate=2, activation="relu"),
            layers.MaxPooling1D(),
            layers.Conv1D(4, 3),
            layers.GlobalMaxPooling1D(),
            layers.Dense(2),
        ),
    )
    yield "lstm", (5, 3), chain(layers.LSTM(4, return_sequences=True), layers.LSTM(3), layers.Dense(2))
    yield "gru", (5, 3), chain(layers.GRU(4), layers.Dense(2))
    yield "bidirectional", (5, 3), chain(layers.Bidirectional(layers.LSTM(3)), layers.Dense(2))
    yield "transformer", (5, 8), transformer


def main():
    random, samples = np.random.default_rng(0), {}
    for name, shape, network in networks():
        source = keras.Input(shape, name="x")
        model = keras.Model(source, network(source))
        for weight in model.weights:
            low = 0.3 if "variance" in weight.name else -0.7
            weight.assign(random.uniform(low, 0.7, weight.shape))
        x = random.normal(size=(3, *shape)).astype(np.float32)
        signature = [tf.TensorSpec((None, *shape), name="x")]
        tf2onnx.convert.from_keras(model, signature, opset=15, output_path=str(FOLDER / f"{name}.onnx"))
        samples |= {f"{name}_x": x, f"{name}_y": np.asarray(model(x))}
    np.savez_compressed(FOLDER / "samples.npz", **samples)


if __name__ == "__main__":
    main()
