import itertools

import numpy as np
import pytest
from questplus import QuestPlus

from analysis.sources import load_cohort
from experiment.record.data_folder import DataFolder
from experiment.record.materials import Materials
from experiment.record.schedule import staircase_after
from experiment.study import quest as questing
from experiment.study.adaptive_speed import AdaptiveSpeed
from experiment.study.scenes import scene_like
from experiment.study.staircase import Staircase, estimate
from stimuli.errors import StimulusError
from stimuli.packed_set import read_packed
from tests.experiment.sessions import once
from tests.experiment.stand_in_display import Participant, is_moving

ADAPTIVE = {
    "design": {"load": 2, "practice_scenes": 0, "duration_s": 0.3},
    "procedure": {"blocks": 1, "adaptive_speed": {"adapt": "quest", "trials": 5, "share_of_threshold": 0.5}},
}


def test_a_planted_threshold_is_found_though_the_curve_has_another_shape():
    settings, rng = Staircase(settings=AdaptiveSpeed(adapt="quest"), chance=1 / 3), np.random.default_rng(1)
    errors = []
    for threshold in np.geomspace(4, 15, 8):
        history = ()
        for _ in range(settings.settings.trials):
            speed = estimate(settings, history).next_speed
            weibull = ((0.75 - 1 / 3) / (0.97 - 1 / 3)) ** (speed / threshold) ** 3
            history += ((speed, int(rng.binomial(4, 1 / 3 + (0.97 - 1 / 3) * weibull)), 4),)
        errors.append(estimate(settings, history).threshold / threshold - 1)
    assert np.abs(errors).mean() < 0.1


def test_the_main_block_runs_at_the_persons_speed_on_scenes_that_were_stored_first(lab):
    def person(stage):
        if is_moving(stage):
            assert (lab.data.path / "sessions/participant-007/scenes" / f"{stage.scene.id}.arrow").exists()
        Participant(errors=int(stage.scene is not None and stage.scene.factors["speed_deg_s"] > 9))(stage)

    lab.write_study(**ADAPTIVE)
    lab.run(person)
    trials = lab.session.trials()
    threshold = staircase_after(lab.session.info, "load=2", trials).threshold
    assert 5 < threshold < 13
    assert [trial.speed for trial in trials[5:]] == pytest.approx([threshold / 2] * 2, abs=1e-3)
    scene = read_packed(lab.session.folder / "scenes" / f"{trials[-1].scene}.arrow").scene(trials[-1].scene)
    assert np.median(60 * np.linalg.norm(np.diff(scene.xy_deg, axis=0), axis=2)) == pytest.approx(
        threshold / 2, rel=0.01
    )
    assert load_cohort(lab.data.path).trials["speed_deg_s"].tolist() == [trial.speed for trial in trials]


class Killed(BaseException):
    pass


def test_killed_in_mid_trial_it_resumes_at_the_same_speed_with_a_scene_not_yet_seen(lab, tmp_path):
    def kill(stage):
        if is_moving(stage) and next(flips) == 45:
            raise Killed

    flips = itertools.count()
    lab.write_study(**ADAPTIVE)
    lab.run(lambda stage: None, gaze="simulated", data=tmp_path / "unbroken")
    with pytest.raises(Killed):
        lab.run(kill, gaze="simulated")
    assert len(lab.session.trials()) == 2
    lab.run(lambda stage: None, gaze="simulated", resume=True)
    sessions = lab.session, DataFolder(tmp_path / "unbroken").session("007")
    resumed, unbroken = ([(t.scene, t.speed, t.selected) for t in session.trials()] for session in sessions)
    assert resumed[:2] == unbroken[:2]
    assert (len(resumed), resumed[2][1]) == (len(unbroken), unbroken[2][1])
    shown = [event["scene"] for event in lab.events("trial_started")]
    assert len(set(shown)) == len(shown) == len(resumed) + 1


def test_a_scene_whose_copy_was_cut_short_loses_its_trial_or_is_made_again_if_still_due(lab):
    lab.write_study(**ADAPTIVE)
    lab.run(lambda stage: None, gaze="simulated")
    path = lab.session.folder / "scenes" / f"{lab.session.trials()[0].scene}.arrow"
    path.write_bytes((whole := path.read_bytes())[:500])
    cohort = load_cohort(lab.data.path)
    assert len(cohort.trials) == len(lab.session.trials()) - 1
    assert any(path.name in notice for notice in cohort.notices)
    Materials(info := lab.session.info, lab.data.trial_set(), lab.session.folder).prepare(info.plan[0], [])
    assert path.read_bytes() == whole


def test_two_people_who_began_under_one_id_each_keep_their_own_scenes(lab):
    lab.write_study(**ADAPTIVE)
    lab.run(lambda stage: None, gaze="simulated")
    lab.data.rename("007", "107")
    lab.run(lambda stage: None, gaze="simulated")
    assert lab.session.trials()[0].scene == lab.data.session("107").trials()[0].scene
    cohort = load_cohort(lab.data.path)
    assert cohort.trials["participant"].value_counts().to_dict() == {"007": 7, "107": 7}
    assert len({cohort.trial_set.scene(name) for name in cohort.trials["scene"]}) == 14


def test_after_escape_a_staircase_goes_on_with_a_scene_not_yet_seen(lab):
    lab.write_study(**ADAPTIVE)
    lab.run(once(is_moving, lambda stage: stage.press("escape"), Participant()))
    first, second, *_ = lab.events("trial_started")
    assert (first["planned"], second["planned"]) == (0, 0)
    assert first["scene"] != second["scene"]


def test_the_posterior_is_the_librarys_own():
    history = ((4.0, 3, 4), (16.0, 0, 2), (1.0, 1, 1))
    slowness, midpoints = -np.log(np.geomspace(16, 1, 81)), np.linspace(-np.log(16) - 0.5, 0.5, 45)
    curves = {"mean": midpoints, "sd": (0.2, 0.35, 0.55, 0.85), "lower_asymptote": 0.4, "lapse_rate": 0.02}
    quest = QuestPlus(
        stim_domain={"intensity": slowness},
        param_domain=curves,
        outcome_domain={"answer": ["right", "wrong"]},
        func="norm_cdf",
        stim_scale="linear",
    )
    for step, (_, right, asked) in zip((40, 0, 80), history, strict=True):
        for answer in ["right"] * right + ["wrong"] * (asked - right):
            quest.update(stim={"intensity": slowness[step]}, outcome={"answer": answer})
    # Halfway up a curve, its threshold is its midpoint.
    settings = AdaptiveSpeed(adapt="quest", speed_range=(1, 16), accuracy=(0.4 + 0.98) / 2)
    log_threshold, *_ = questing.quest_estimate(settings, 0.4, history, None)
    assert log_threshold == pytest.approx(-quest.param_estimate["mean"])


def test_a_scene_that_fails_by_chance_is_drawn_again_and_found_again(lab, monkeypatch):
    first_seeds = {}

    def unlucky(pattern, design, speed, name, seed):
        if name != "top" and first_seeds.setdefault(name, seed) == seed:
            raise StimulusError("too dense")
        return scene_like(pattern, design, speed, name, seed)

    monkeypatch.setattr("experiment.record.materials.scene_like", unlucky)
    lab.write_study(**ADAPTIVE)
    shown = lab.run(trials=1).scene
    info, scenes = lab.session.info, lab.data.trial_set()
    assert set(first_seeds.values()) == {info.seed}
    stored = Materials(info, scenes, lab.session.folder).shown_in(lab.session.trials()[0])
    for task in (stored, Materials(info, scenes).prepare(info.plan[0], [])):
        np.testing.assert_array_equal(task.scene.xy_deg, shown.xy_deg)
