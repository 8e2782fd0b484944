"""A laboratory's files: a 12-bit camera's TIFFs, in which infected cells show a ring, and a sheet of diagnoses."""

import numpy as np
import tifffile

from support.tables import save_table

DIAGNOSES = ("healthy", "infected")


def micrograph(is_infected, side, background, random):
    """Returns the picture, and where its ring would be, as shares of the side."""
    places = np.indices((side, side)) / side
    light = random.normal(background, 70, (side, side))
    for centre in random.uniform(0.1, 0.9, (4, 2, 1, 1)):
        light += 500 * np.exp(-np.square(places - centre).sum(0) / 0.02)
    ring = random.uniform(0.2, 0.8, 2)
    off_the_ring = np.hypot(*(places - ring[:, None, None])) - 0.11
    light += is_infected * random.uniform(120, 1500) * np.exp(-np.square(off_the_ring) / 0.001)
    return np.uint16(light.clip(0, 4095)), ring


def write_study(folder, patients, each, side):
    """Writes pictures/ and diagnoses.xlsx. Returns each file's diagnosis, patient and ring, by its name."""
    random, rows = np.random.default_rng(0), {}
    (folder / "pictures").mkdir(parents=True)
    for patient in range(patients):
        background = random.uniform(500, 1000)
        for number in range(each):
            name = f"P{patient:03}_{number}.tif"
            picture, ring = micrograph(patient % 2, side, background, random)
            tifffile.imwrite(folder / "pictures" / name, picture)
            rows[name] = DIAGNOSES[patient % 2], str(1000 + patient), ring
    cells = [[name, diagnosis, int(patient)] for name, (diagnosis, patient, _) in rows.items()]
    save_table(folder / "diagnoses.xlsx", [["File name", "Diagnosis", "Patient"], *cells])
    return rows


def write_new_pictures(folder, count, side):
    """Returns their diagnoses, in the files' natural order."""
    random = np.random.default_rng(1)
    folder.mkdir(parents=True)
    for number in range(count):
        tifffile.imwrite(folder / f"new{number}.tif", micrograph(number % 2, side, 750, random)[0])
    return [DIAGNOSES[number % 2] for number in range(count)]
