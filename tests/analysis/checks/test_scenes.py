"""A broken scene is named and gets no model result. One that differs by design is kept."""

import numpy as np
import pandas as pd
import pytest

from analysis.sources import load_cohort, load_scenes
from stimuli.reading.checks import scene_problems
from stimuli.scene import Scene
from tests.analysis.checks.conftest import only


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t: t[t.time_s <= 1], "cut short"),
        (lambda t: t[t.time_s >= 4], "cut short"),
        (lambda t: t[~t.time_s.between(1, 5)], "frames are missing"),
        (lambda t: t.assign(**t[["x_deg", "y_deg"]].mask(t.object == 3, 0, axis=0)), "object 3 at (0, 0)"),
        (
            lambda t: t.assign(**t[["x_deg", "y_deg"]].mask((t.object == 3) & (t.time_s > 4), -20, axis=0)),
            "object 3 at (-20, -20)",
        ),
        (lambda t: t.assign(x_deg=t.x_deg / 41 + 0.5, y_deg=t.y_deg / 23 + 0.5), "shares of the screen"),
        (lambda t: t.assign(x_deg=t.x_deg + 20.5, y_deg=t.y_deg + 11.5), "another unit or origin"),
    ],
)
def test_a_broken_scene_is_named_and_not_simulated(change, cause, spoil):
    folder = spoil(trajectories=only("scene", "s04", change))
    cohort = load_cohort(folder)
    [warning] = cohort.warnings
    assert "Scene s04:" in warning
    assert cause in warning
    assert set(cohort.trials.query("gaze_status == 'broken scene'").scene) == {"s04"}
    assert "s04" not in load_scenes(folder)[0]


@pytest.mark.parametrize("hidden", [False, True])
def test_a_jump_is_named_and_kept_unless_the_object_is_hidden_for_it(hidden, spoil):
    def wrapped(table):
        own = (table.scene == "s04") & (table.object == 3)
        table = table.assign(x_deg=table.x_deg.mask(own & (table.time_s > 2), table.x_deg - 9))
        return table.assign(visible=~(own & table.time_s.between(1.9, 2.1) & hidden))

    cohort = load_cohort(spoil(trajectories=wrapped))
    assert ["Scene s04: an object jumps" in each for each in cohort.warnings] == [True] * (not hidden)
    assert "broken scene" not in set(cohort.trials.gaze_status)


@pytest.mark.parametrize(
    "time_s", [np.arange(-20, 15) / 5, np.r_[:50, 62:180] / 60], ids=["after a long cue", "dropped frames"]
)
def test_an_object_that_keeps_its_speed_does_not_jump(time_s):
    place = 10 * np.exp(1.2j * time_s.clip(0))[:, None] * [1, -1]  # 12°/s
    xy_deg = np.stack([place.real, place.imag], axis=-1)
    scene = Scene("ring", time_s - time_s[0], xy_deg, np.array([True, False]), ("a", "b"), {})
    assert scene_problems({"ring": scene}) == {}


@pytest.mark.parametrize("padded", [False, True])
def test_scenes_that_gaze_outlasts_are_cut_however_many(padded, spoil):
    scenes = ["s01", "s02", "s04", "s05"]

    def cut(table):
        gone = table.scene.isin(scenes) & (table.time_s > 2)
        return table.assign(**table[["x_deg", "y_deg"]].mask(gone, 0, axis=0)) if padded else table[~gone]

    assert (
        list(
            load_cohort(spoil(trajectories=cut)).trials.query("gaze_status == 'broken scene'").scene.unique()
        )
        == scenes
    )


def test_a_scene_that_is_filled_up_with_its_last_positions_is_cut_without_gaze_too(spoil):
    def fill(table):
        held = table[["x_deg", "y_deg"]].mask(table.time_s > 2, axis=0).groupby(table.object).ffill()
        return table.assign(**held)

    assert "s04" not in load_scenes(spoil(trajectories=only("scene", "s04", fill)))[0]


def test_one_short_scene_with_short_gaze_is_design(spoil):
    folder = spoil(
        trajectories=only("scene", "s01", lambda t: t[t.time_s <= 2]),
        fixations=only("trial", 1, lambda t: t[t.start_s < 2].assign(end_s=t.end_s.clip(upper=2))),
    )
    assert load_cohort(folder).warnings == ()


def test_a_stated_duration_is_design(spoil):
    folder = spoil(
        trajectories=only("scene", "s04", lambda t: t[t.time_s <= 3]),
        trials=lambda t: t.assign(duration_s=np.where(t.scene == "s04", 3, 7)),
    )
    assert load_cohort(folder).warnings == ()


def test_several_odd_scenes_do_not_pass_for_a_design(spoil):
    def three(change):
        odd = ["s01", "s02", "s04"]
        return lambda t: pd.concat([t[~t.scene.isin(odd)], change(t[t.scene.isin(odd)])])

    shares = three(lambda t: t.assign(x_deg=t.x_deg / 41 + 0.5, y_deg=t.y_deg / 23 + 0.5))
    cohort = load_cohort(spoil(trajectories=shares), policy="centre")
    assert cohort.trials.query("gaze_status == 'broken scene'").scene.nunique() == 3
    [warning] = load_cohort(spoil(trajectories=three(lambda t: t[t.time_s <= 1])), policy="centre").warnings
    assert "s01, s02, s04: the motion is cut short" in warning
