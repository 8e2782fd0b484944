from dataclasses import replace

import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core.program import augmentation as twin
from layerloom.core.program.augmentation import Augmentation
from layerloom.core.training.feeding import fed_samples
from layerloom.core.training.settings import TrainingSettings
from layerloom.core.training.trainer import Trainer

EVERYTHING = {
    "flip": "both",
    "shift": 0.2,
    "crop": 0.3,
    "rotation": 40,
    "brightness": 0.3,
    "contrast": 0.4,
    "noise": 0.2,
}
RANDOM = np.random.default_rng(0)
PICTURE = RANDOM.random((2, 7, 10))


def variants(picture=PICTURE, count=200, **changes):
    draws = Augmentation(**changes).draw(3, np.array([5]), count, picture.shape)[0]
    return [twin.augmented(picture, 0.0, draw) for draw in draws], draws


@pytest.mark.parametrize("shape", [(3, 6, 9), (1, 1, 5), (2, 11), (7,)])
@pytest.mark.parametrize("changes", [EVERYTHING, *({name: amount} for name, amount in EVERYTHING.items())], ids=str)
def test_the_network_is_fed_what_the_preview_shows(shape, changes):
    """One plain step from zero weights leaves in each unit the sample whose target picks that unit."""
    x = RANDOM.normal(500, 80, (20, *shape))
    data = ll.data_from_arrays(x, np.eye(20), validation=0, task="regression", input_shapes=[shape])
    graph = ll.chain(ll.Input(shape), ll.Dense(20, bias=False), ll.Output("mse"))
    dense = graph.nodes[1].id
    start = ll.Model(ll.Project(graph, schema=data.schema), {dense: {"weight": np.zeros((20, x[0].size), np.float32)}})
    settings = {"optimizer": "sgd", "learning_rate": 200.0, "shuffle": False, "seed": 4, "threads": 3}
    training = TrainingSettings(**settings, **changes)
    with Trainer(replace(start.project, training=training), data, start.weights) as trainer:
        trainer.advance(1)
        fed = trainer.snapshot().weights[dense]["weight"]
    (shown,) = fed_samples(data, data.train.rows, training.make_augmentation(), seed=4).values()
    np.testing.assert_allclose(fed, shown.reshape(20, -1), atol=2e-5)


def test_flips_mirror_about_half_of_the_pictures():
    results, _ = variants(flip_columns=True)
    mirrored = sum(np.allclose(each, PICTURE[:, :, ::-1]) for each in results)
    assert 80 < mirrored < 120
    assert sum(np.allclose(each, PICTURE) for each in results) == 200 - mirrored


def test_shifts_are_whole_pixels_and_reach_every_distance():
    padded, seen = np.pad(PICTURE, ((0, 0), (1, 1), (2, 2)), "edge"), set()
    for each in variants(shift=0.2)[0]:
        (place,) = [(y, x) for y in range(3) for x in range(5) if np.allclose(each, padded[:, y : y + 7, x : x + 10])]
        seen.add(place)
    assert len(seen) == 15


def test_turns_and_crops_agree_with_pytorch():
    torch = pytest.importorskip("torch")
    half = np.array([9, 6]) / 2
    for result, draw in zip(*variants(count=8, rotation=180, crop=0.5, flip_rows=True), strict=True):
        matrix, move = draw[:4].reshape(2, 2)[::-1, ::-1], draw[4:6][::-1]
        theta = torch.tensor(np.column_stack([matrix * half, move]) / half[:, None])[None]
        grid = torch.nn.functional.affine_grid(theta, (1, *PICTURE.shape), align_corners=True)
        theirs = torch.nn.functional.grid_sample(torch.tensor(PICTURE)[None], grid, "bilinear", "border", True)
        np.testing.assert_allclose(result, theirs[0], atol=1e-6)
        assert 0.25 <= abs(np.linalg.det(matrix)) <= 1
        np.testing.assert_allclose(matrix @ matrix.T, np.eye(2) * abs(np.linalg.det(matrix)), atol=1e-12)


def test_light_and_noise_have_the_stated_sizes():
    gains = [each.mean() / PICTURE.mean() for each in variants(brightness=0.2)[0]]
    assert (min(gains), max(gains)) == pytest.approx((0.8, 1.2), abs=0.01)
    contrasted = variants(contrast=0.5)[0]
    spreads = [each[0].std() / PICTURE[0].std() for each in contrasted]
    assert (min(spreads), max(spreads)) == pytest.approx((0.5, 1.5), abs=0.03)
    np.testing.assert_allclose([each.mean() for each in contrasted], PICTURE.mean(), 1e-5)
    noise = np.array(variants(noise=0.3)[0]) - PICTURE
    assert (noise.mean(), noise.std()) == pytest.approx((0, 0.3), abs=0.006)


def test_a_mask_moves_with_its_picture_and_validation_is_left_alone():
    x = RANDOM.integers(0, 256, (24, 1, 8, 8), np.uint8)
    graph = ll.chain(ll.Input((1, 8, 8)), ll.Conv2d(1, kernel=1, bias=False), ll.Output("mse"))
    data = ll.data_from_arrays(x, x, validation=0.25)
    copying = ll.Model(ll.Project(graph), {graph.nodes[1].id: {"weight": np.ones((1, 1, 1, 1), np.float32)}})
    still = {"continue_training": True, "epochs": 1, "optimizer": "sgd", "learning_rate": 1e-9}
    (turned,) = ll.train(copying, data, **still, flip="both", rotation=90, shift=0.3).epochs
    assert turned.loss < 1e-10
    (noisy,) = ll.train(copying, data, **still, noise=0.5).epochs
    assert noisy.loss == pytest.approx(0.25, rel=0.15)
    assert noisy.validation_loss < 1e-10


def test_the_seed_decides_the_result():
    data = ll.data_from_arrays(RANDOM.random((40, 1, 6, 6)), np.arange(40) % 2)
    graph = ll.chain(ll.Input((1, 6, 6)), ll.Dense(2), ll.Output())
    first, again, plain = (
        ll.train(graph, data, epochs=3, batch_size=8, **changes) for changes in (EVERYTHING, EVERYTHING, {})
    )
    assert first.epochs[-1].loss == again.epochs[-1].loss != plain.epochs[-1].loss
