"""Synthetic microscope pictures: dim 16-bit blobs on an uneven, noisy background."""

import numpy as np

KINDS = ("long", "round")


def cell_picture(kind, side, random):
    """The two kinds have the same area and brightness, and differ only in shape."""
    places = np.indices((side, side), np.float32) / side
    light = np.zeros((side, side))
    for _ in range(random.integers(2, 5)):
        down, across = places - random.uniform(0.15, 0.85, (2, 1, 1))
        angle, radius = random.uniform(0, np.pi), random.uniform(0.06, 0.09)
        stretch = random.uniform(1.8, 2.2) if kind == "long" else 1
        along, athwart = down * np.cos(angle) + across * np.sin(angle), across * np.cos(angle) - down * np.sin(angle)
        light += np.exp(-(((along / stretch) ** 2 + (athwart * stretch) ** 2) / radius**2))
    background = random.uniform(400, 700) + 100 * places[0]
    return np.uint16(random.normal(background + random.uniform(800, 2000) * light, 40))
