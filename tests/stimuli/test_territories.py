"""Territories that are found from paths alone are those that the design made."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from stimuli.design import Design
from stimuli.errors import DataError
from stimuli.generation import generate
from stimuli.reading.scenes import read_scenes
from stimuli.territories import territory_sizes, with_found_territories
from tests.small import write_scene_tables

PAIRS = {"radii_deg": 2.5, "centres_deg": [[-6, 6], [6, 6], [-6, -6], [6, -6]], "objects_each": 2}
DESIGNS = {
    "slow and free": ({"load": 4, "speed_deg_s": 2}, 1),
    "hemifields": ({"regions": "hemifields", "load": 4, "speed_deg_s": 8}, 2),
    "quadrants": ({"regions": "quadrants", "load": 2, "nontargets": 6, "speed_deg_s": 8}, 4),
    "rings": ({"motion": "orbit", "load": 1, "speed_rev_s": 0.2}, 3),
    "pairs": ({"motion": "orbit", "orbits": PAIRS, "load": 2, "speed_rev_s": 0.2}, 4),
}


def made(name, prefix=""):
    design = Design(**DESIGNS[name][0], duration_s=2, scenes_per_condition=8, practice_scenes=0)
    return generate(design, prefix=prefix)


def bare(scenes):
    return {name: replace(scene, known_territory=None) for name, scene in scenes.items()}


def assert_same_territories(found, scenes):
    for name, scene in scenes.items():
        ours, theirs = found[name].territory, scene.territory
        np.testing.assert_array_equal(ours[:, None] == ours, theirs[:, None] == theirs)


@pytest.mark.parametrize("name", DESIGNS)
def test_the_paths_show_the_designs_territories(name):
    scenes = made(name).scenes
    assert {len(set(scene.territory)) for scene in scenes.values()} == {DESIGNS[name][1]}
    assert_same_territories(with_found_territories(bare(scenes)), scenes)


def test_a_factor_tells_confined_scenes_from_free_ones_of_as_many_objects():
    scenes = made("quadrants", "a").scenes | made("slow and free", "b").scenes
    assert_same_territories(with_found_territories(bare(scenes), {n: {"kind": n[0]} for n in scenes}), scenes)


def test_a_column_overrules_the_paths(tmp_path):
    write_scene_tables(made("quadrants"), tmp_path)
    table = pd.read_csv(path := tmp_path / "trajectories.csv")

    def sizes(territory):
        table.assign(territory=territory).to_csv(path, index=False)
        return territory_sizes(with_found_territories(read_scenes(path)))

    assert sizes("all") == ""
    assert sizes(np.where(table["x_deg"] < 0, "left", "right")) == "2 territories of 4 objects in 8 scenes"
    assert sizes("") == "4 territories of 2 objects in 8 scenes"
    spelt = np.where(table["is_target"] == 1, "Left", "left")
    assert sizes(np.where(table["x_deg"] < 0, spelt, "right")) == "2 territories of 4 objects in 8 scenes"
    with pytest.raises(DataError, match="in two territories"):
        sizes(table["time_s"] > 1)


@pytest.mark.parametrize(("name", "rings"), [("rings", 3), ("ellipse", 1), ("expertise", 1), ("battery", 1)])
def test_real_rings_are_found_and_no_others(shared, name, rings):
    scenes = with_found_territories(read_scenes(shared / "real" / name / "trajectories.parquet"))
    assert {len(set(scene.territory)) for scene in scenes.values()} == {rings}


def test_copies_of_one_free_motion_have_no_territories():
    for scene in made("slow and free").scenes.values():
        copies = {
            str(i): replace(scene, id=str(i), xy_deg=np.roll(scene.xy_deg, i, axis=1)) for i in range(4)
        }
        assert territory_sizes(with_found_territories(bare(copies))) == ""
