"""Small studies and cohorts that many tests share."""

from experiment.study.schema import Study
from stimuli.tables import scene_tables

SMALL = Study.model_validate(
    {
        "name": "small",
        "design": {
            "load": [2, 3],
            "speed_deg_s": [4, 9],
            "scenes_per_condition": 1,
            "duration_s": 2,
            "practice_scenes": 1,
            "arena_deg": [14, 12],
        },
        "model": {"kind": "discs"},
        "procedure": {"blocks": 2},
    }
)


def write_scene_tables(trial_set, folder):
    with scene_tables(trial_set, folder):
        pass
