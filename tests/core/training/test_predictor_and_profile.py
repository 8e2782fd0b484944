import numpy as np
import pytest

from layerloom.core import (
    SAMPLE,
    Concat,
    DataError,
    Dense,
    Graph,
    Input,
    LayerloomError,
    Model,
    Output,
    Project,
    Tanh,
    chain,
    data_from_arrays,
    from_template,
    load_data,
    train,
)
from layerloom.core.training.profile import profile_layers


@pytest.mark.parametrize("name", ["lenet5", "resnet8", "autoencoder", "lstm"])
def test_one_sample_gets_the_prediction_that_it_gets_in_a_batch(name):
    project = from_template(name)
    (x,) = load_data(project.data.source).train.inputs.values()
    model = Model(project)
    predictor = model.predictor()
    np.testing.assert_array_equal([predictor(sample) for sample in x[:5]], model.predict(x[:60])[:5])


def test_it_answers_in_the_targets_own_units():
    x = np.random.default_rng(0).standard_normal((50, 3)).astype(np.float32)
    model = train(chain(Input((3,)), Dense(1), Output("mse")), data_from_arrays(x, 900 + 70 * x[:, 0]), epochs=1)
    assert model.predictor()(x[4].tolist()) == model.predict(x)[4] > 500


def test_several_inputs_and_outputs_and_wrong_ones():
    graph = Graph().add(Input((2,))).add(Input((1,))).add(Concat(), "input", "input2")
    predictor = Model(Project(graph.add(Output("mse"), "concat1").add(Output("mse"), "input2"))).predictor()
    np.testing.assert_equal(predictor([1, 2], [3]), {"output": [1, 2, 3], "output2": [3]})
    with pytest.raises(LayerloomError, match="takes 2 arrays, not 1"):
        predictor([1, 2])
    with pytest.raises(LayerloomError, match="The sample is 3, but the network expects 2"):
        predictor([1, 2, 3], [4])


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e300, np.float32("inf")])
def test_a_sample_that_is_not_finite_gets_nan_and_spoils_no_other(value):
    predictor = Model(Project(chain(Input((2,)), Tanh(), Dense(2), Output()))).predictor()
    assert np.isnan(predictor(np.full(2, value))).all()
    assert np.isfinite(predictor([1, 2])).all()


def test_it_takes_a_channels_last_picture():
    model = Model(Project(chain(Input((3, 4, 5)), Dense(2), Output("mse"))))
    picture = np.arange(60, dtype=np.uint8).reshape(4, 5, 3)
    np.testing.assert_array_equal(model.predictor()(picture), model.predict(picture)[0])


@pytest.mark.parametrize("sample", [["a", "b"], [1j, 1], [None, 1], [[1], 2], {"input": [1, 2]}])
def test_what_is_not_real_numbers_is_refused(sample):
    with pytest.raises(DataError, match="The sample: "):
        Model(Project(chain(Input((2,)), Output("mse")))).predictor()(sample)


def test_the_profile_has_the_layers_that_do_work_and_not_those_fused_into_them():
    project = from_template("lenet5")
    profile = profile_layers(project, load_data(SAMPLE))
    names = {project.graph.node(key).name for key in profile.layers}
    assert names == {"input", "conv1", "conv2", "dense1", "dense2", "dense3", "output"}
    assert profile.total == pytest.approx(sum(profile.layers.values()) + profile.optimiser)
    assert min(profile.optimiser, *profile.layers.values()) >= 0 < profile.total
