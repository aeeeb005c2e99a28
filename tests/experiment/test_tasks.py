"""Viewing, responses and words, on the stand-in display."""

import itertools
import re
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from calibration.screen import Screen
from experiment.launch import launch
from experiment.preparation import Options
from experiment.record.finished_trials import finished_trials
from experiment.record.materials import Materials
from experiment.record.planning import plan_session
from experiment.record.simulated_session import simulated_trials
from experiment.study.errors import StudyError
from experiment.study.scenes import SceneShares
from experiment.study.schema import Study
from experiment.study.simulated import Simulator
from experiment.study.words import Words
from model.observers import Observer
from tests.experiment.stand_in_display import Participant, StandInStage, is_moving


def done(lab):
    return list(finished_trials(lab.session, lab.data.trial_set(), []))


@pytest.mark.parametrize(("follows", "compliance"), [(True, 1), (False, 0)])
def test_a_cue_runs_ahead_of_its_stored_path_and_compliance_is_measured(lab, follows, compliance):
    def person(stage):
        if stage.frame.cross:
            assert any(lab.data.path.glob("sessions/*/cues/*.parquet"))
            stage.pointer = (stage.frame.cross_deg[0] + (0.5 if follows else 9), stage.frame.cross_deg[1])
        Participant()(stage)

    lab.write_study(procedure={"gaze_cue": "centroid"})
    stage = lab.run(person, trials=1)
    [trial] = done(lab)
    centroid_deg = trial.task.scene.xy_deg[:, trial.task.scene.is_target].mean(axis=1)
    shown_deg = [frame.cross_deg for _, frame in stage.shown if frame.cross and not frame.cued]
    np.testing.assert_allclose(shown_deg[:18], centroid_deg[12:], atol=1e-4)
    np.testing.assert_allclose(trial.task.goal_deg, centroid_deg, atol=1e-4)
    assert trial.record.compliance == compliance
    assert any("off the cross" in line for line in lab.said) != follows


def test_a_recorded_path_is_replayed_and_one_that_lacks_a_scene_is_refused_before_the_session(lab):
    lab.write_study(design={"load": 2}, procedure={"gaze_cue": "paths.csv", "gaze_cue_lead_s": 0})
    rows = "Scene;Time_s;X_deg;Y_deg\ns001;0;1;2\ns001;0.25;-3;4\n"
    (lab.root / "paths.csv").write_text(rows, encoding="utf-8")
    with pytest.raises(StudyError, match="no path for scene s002"):
        lab.run()
    assert not lab.data.participants()
    (lab.root / "paths.csv").write_text(rows + "s002;0;5;5\n", encoding="utf-8")
    lab.run(lambda stage: None, gaze="simulated")
    (lab.root / "paths.csv").unlink()
    [first] = [trial for trial in done(lab) if trial.record.scene == "s001"]
    assert first.task.cue_deg.tolist() == [[1, 2]] * 15 + [[-3, 4]] * 15


def test_a_path_that_is_corrected_after_a_rehearsal_is_shown_however_it_was_saved(lab):
    design = {"load": 2, "scenes_per_condition": 1}
    lab.write_study(design=design, procedure={"gaze_cue": "paths.csv", "blocks": 1})
    (lab.root / "paths.csv").write_text("scene,time_s,x_deg,y_deg\ns001,0,1,2\n", encoding="utf-8")
    lab.run(trials=1, participant="test")
    saved = "An expert\n\nscene;time_s;x_deg;y_deg\ns001;0;1,5;-2\ns001;0,2;.;.\n"
    (lab.root / "paths.csv").write_text(saved, encoding="utf-8")
    lab.run(trials=1)
    [trial] = done(lab)
    assert trial.task.cue_deg.tolist() == [[1.5, -2]] * 30


def test_a_window_is_drawn_at_the_newest_sample_and_lost_gaze_hides_all(lab):
    flips = itertools.count(1)

    def person(stage):
        if stage.frame.mask:
            stage.pointer = (float(flip := next(flips)) / 2, 1.0)
            stage.held = {"b"} if flip == 10 else set()
        Participant()(stage)

    lab.write_study(procedure={"contingent": "window"})
    stage = lab.run(person, trials=1)
    expected = [(0, 0), *(None if flip == 10 else (flip / 2, 1) for flip in range(1, 30))]
    assert [frame.mask.centre_deg for _, frame in stage.shown if frame.mask] == expected
    [trial] = done(lab)
    assert list(trial.record.mask_deg) == expected


def test_a_probe_dot_has_its_flips_time_also_after_dropped_frames(lab):
    def onsets(stage):
        return [time_s for time_s, frame in stage.shown if frame.event]

    def person(stage):
        if is_moving(stage):
            since_s = stage.time_s - (onsets(stage) or [np.inf])[0]
            if abs(since_s - 0.3) < 0.001 or next(moving) == 3:
                stage.press("space")
        else:
            Participant()(stage)

    moving, drops = itertools.count(), itertools.cycle([0, 0, 0, 0, 0, 2])
    lab.write_study(design={"duration_s": 3}, procedure={"probe_dots": {"count": 3, "within_s": 0.6}})
    stage = StandInStage(
        person, drops=lambda stage: next(drops) * bool(is_moving(stage) and not onsets(stage))
    )
    lab.run(stage=stage, trials=1)
    [trial] = lab.session.trials()
    start_s = next(s for s, frame in stage.shown if frame.xy_deg is not None and not frame.cued)
    assert [dot.time_s for dot in trial.dots] == [onset_s - start_s for onset_s in onsets(stage)]
    assert sum(frame.probe_deg is not None for _, frame in stage.shown) == 3 * 6
    assert [dot.response_time_s for dot in trial.dots] == [pytest.approx(0.3), None, None]
    assert len(trial.false_alarms_s) == 1
    assert {dot.dot.place for dot in trial.dots} == {"target", "nontarget", "background"}


@pytest.mark.parametrize("errors", [0, 1])
def test_one_probed_object_is_judged_with_a_key(lab, errors):
    lab.write_study(procedure={"response": "probe_one"})
    lab.run(Participant(errors))
    for trial in done(lab):
        is_target = trial.task.scene.is_target[trial.record.probed]
        assert is_target == trial.planned.probe_target == (trial.record.said_target != errors)
        assert (trial.record.n_correct, trial.record.asked) == (1 - errors, 1)


def test_a_target_counts_only_under_its_own_label_and_undoing_keeps_the_others(lab):
    script = iter([1, 0, 2, 1, 1])

    def person(stage):
        if stage.frame.pointer == "arrow" and (rank := next(script, None)) is not None:
            stage.sleep(0.6)
            stage.click(stage.frame.xy_deg[stage.scene.is_target][rank])
        else:
            Participant()(stage)

    lab.write_study(design={"load": 3}, procedure={"response": "identify"})
    stage = lab.run(person, trials=1)
    [trial] = done(lab)
    first, second, third = np.flatnonzero(trial.task.scene.is_target)
    assert (trial.record.selected, trial.record.n_correct) == ((second, first, third), 1)
    assert next(frame.labels for _, frame in stage.shown if frame.cued) == {first: 0, second: 1, third: 2}


def test_watching_asks_nothing(lab):
    lab.write_study(design={"load": 0, "nontargets": 4}, procedure={"response": "watch"})
    stage = lab.run()
    assert [trial.record.asked for trial in done(lab)] == [0, 0]
    assert not any(frame.see_through for _, frame in stage.shown)
    assert "light up" not in "".join(stage.texts())


def test_listeners_hear_every_flip(lab):
    stage, flips = StandInStage(), []
    options = Options("007", lab.data.path, str(lab.study), "mouse", trials=1)
    launch(options, stage.open, lab.said.append, [SimpleNamespace(flipped=flips.append)])
    assert [flip.phase for flip in flips] == ["cue"] * 6 + ["motion"] * 30 + ["response"]
    assert [flip.time_s for flip in flips] == [s for s, frame in stage.shown if frame.xy_deg is not None][:37]


def test_the_default_instructions_say_each_thing_once_and_the_viewing_when_it_changes(lab):
    viewing = {"free": {}, "still": {"procedure": {"central_fixation": "flag"}}}
    order = {"blocked_by": "viewing", "counterbalance": "none"}
    lab.write_study(design={"occlusion": 0.2}, conditions={"viewing": viewing}, order=order)
    screens = [text for text, _ in itertools.groupby(frame.text for _, frame in lab.run().shown)]
    told = re.findall(
        "will light up|behind a bar|click on every|move your eyes|head still|on the cross", "".join(screens)
    )
    assert told == [
        "will light up",
        "behind a bar",
        "click on every",
        "move your eyes",
        "head still",
        "on the cross",
    ]


def test_every_text_can_be_replaced_and_pictures_are_kept_with_the_data(lab):
    def person(stage):
        if (
            stage.frame.text
            or stage.frame.captions
            or len(stage.frame.marks) == (stage.scene and stage.scene.load)
        ):
            stage.press("space")
        else:
            Participant()(stage)

    Image.new("RGB", (8, 6), "red").save(lab.root / "task.png")
    pages = ["один", {"text": "два", "picture": "task.png"}]
    words = {name: "文" for name in Words.model_fields if name != "labels"}
    lab.write_study(
        words=words, procedure={"instructions": pages, "goodbye": "пока", "central_fixation": "flag"}
    )
    frames = [frame for _, frame in lab.run(person).shown]
    assert not re.search("[a-z]", "".join(frame.text + frame.prompt for frame in frames))
    assert {text for frame in frames for text, _ in frame.captions} <= {"文", ""}
    [picture] = {frame.picture for frame in frames} - {None}
    assert picture.is_relative_to(lab.session.folder)
    with Image.open(picture) as stored:
        assert stored.getpixel((0, 0)) == (255, 0, 0, 255)


def test_simulated_people_swap_labels_between_targets_and_obey_their_viewing():
    design = {"load": 4, "nontargets": 1, "arena_deg": [9, 9], "speed_deg_s": 12, "duration_s": 3}
    viewing = {
        "fixed": {"procedure": {"central_fixation": "flag"}},
        "guided": {"procedure": {"gaze_cue": "centroid"}},
    }
    study = Study.model_validate(
        {"design": design, "procedure": {"response": "identify"}, "conditions": {"viewing": viewing}}
    )
    scenes = SceneShares(study).generate()
    info = plan_session("1", study, scenes, "simulated", Screen(), practice=False)
    sat = list(simulated_trials(Materials(info, scenes), Simulator(study.model), Observer()))
    assert any(list(trial.record.selected) != sorted(trial.record.selected) for trial, _ in sat)
    for trial, gaze in sat:
        assert np.median(np.linalg.norm(gaze.xy_deg - trial.task.goal_deg, axis=1)) < 1
        assert trial.record.compliance > 0.9


def test_probe_dots_that_exactly_fill_a_trial_are_all_shown(lab):
    lab.write_study(design={"duration_s": 1}, procedure={"probe_dots": {"count": 2, "within_s": 0.25}})
    lab.run(trials=1)
    [trial] = lab.session.trials()
    assert [shown.dot.scene_time_s for shown in trial.dots] == pytest.approx([0.5, 0.75])
