"""The operator's view of scenes whose factors come from the user's own table."""

import pytest

from experiment.operator.overview import overview
from experiment.operator.preview import task_to_preview
from experiment.study.scenes import SceneShares
from experiment.study.schema import load_study
from stimuli.design import Design
from stimuli.generation import generate
from tests.small import write_scene_tables


@pytest.fixture
def own(tmp_path):
    design = Design(load=2, speed_deg_s=6, duration_s=0.5, scenes_per_condition=2, practice_scenes=0)
    write_scene_tables(generate(design), tmp_path)
    (tmp_path / "scenes.csv").write_text("scene,speed_rev_s,pace\ns001,0.3,Slow\ns002,0.6,Fast\n")
    (tmp_path / "study.yaml").write_text(
        "design: {trajectories: trajectories.csv, scenes_table: scenes.csv}\nprocedure: {blocks: 1}"
    )
    study = load_study(tmp_path / "study.yaml")
    return study, SceneShares(study).generate()


def test_a_speed_may_be_in_revolutions_alone(own):
    assert "1 for each speed_rev_s" in "".join(overview(*own))


def test_a_level_is_previewed_in_any_letter_case(own):
    assert task_to_preview(*own, "pace=Fast", None).scene.id == "s002"
