"""The course of a session, on the stand-in display."""

import itertools
import sys

import numpy as np
import pytest

from analysis.report.evidence import gather
from analysis.report.sections.instructed import instructed_section
from analysis.report.sections.methods import methods_section
from analysis.sources import load_cohort
from experiment.errors import SessionError
from tests.experiment.sessions import once
from tests.experiment.stand_in_display import Participant, StandInStage, is_moving


def phases(stage):
    def name(frame):
        if frame.xy_deg is None:
            return "dot" if frame.dot_deg is not None else frame.text.split("\n")[0][:13]
        if frame.see_through:
            return "feedback" if frame.cued else "response"
        return "cue" if frame.cued else "plain"

    return [key for key, _ in itertools.groupby(name(frame) for _, frame in stage.shown) if key]


def test_a_session_goes_from_instructions_through_practice_and_blocks_to_a_goodbye(lab):
    stage = lab.run()
    trial = ["cue", "plain", "response"]
    block = ["dot", "dot", *trial, "dot", *trial, "One moment, p"]
    assert phases(stage) == [
        *[
            "One moment, p",
            "Some of the o",
            "When they sto",
            "When we show ",
            "You may move ",
            "First, a few ",
            "dot",
            "dot",
            *trial,
            "feedback",
            "One moment, p",
        ],
        *["That was the ", *block, "Time for a br", *block, "That was the "],
    ]
    assert "guess" in stage.texts()[2]
    assert [t.scene for t in lab.session.trials()] == [*itertools.chain(*lab.session.info.blocks)]
    assert lab.session.trials(practice=True)[0].scene not in lab.data.trial_set().scenes
    assert lab.said[-1].endswith("The session is complete.")


def test_the_score_counts_the_targets_among_the_marks(lab):
    lab.run(Participant(errors=1))
    scenes = lab.data.trial_set().scenes
    assert [t.n_correct for t in lab.session.trials()] == [
        scenes[t.scene].load - 1 for t in lab.session.trials()
    ]


def test_a_rehearsal_has_no_practice(lab):
    lab.run(trials=3)
    assert lab.session.info.rehearsal
    assert (len(lab.session.trials(practice=True)), len(lab.session.trials())) == (0, 3)


@pytest.mark.parametrize(("feedback", "times"), [("never", 0), ("practice", 1), ("always", 5)])
def test_feedback_follows_the_study(lab, feedback, times):
    lab.write_study(procedure={"feedback": feedback})
    assert phases(lab.run()).count("feedback") == times


@pytest.mark.parametrize("rate_hz", [59.94, 144, 30, None])
def test_motion_has_its_speed_at_any_refresh_rate_and_when_flips_do_not_wait(lab, rate_hz):
    lab.write_study(design={"duration_s": 2}, procedure={"still_s": 0.5, "cue_s": 1})
    stage = lab.run(stage=StandInStage(rate_hz=rate_hz), trials=1)
    (trial,) = lab.session.trials()
    period_s = 1 / (rate_hz or 60)
    moving = [(time_s, f.xy_deg) for time_s, f in stage.shown if f.xy_deg is not None and not f.see_through]
    time_s, xy_deg = map(np.array, zip(*moving[-len(trial.flip_time_s) :], strict=True))
    speed_deg_s = np.linalg.norm(np.diff(xy_deg, axis=0), axis=2) / np.diff(time_s)[:, None]
    assert np.median(speed_deg_s) == pytest.approx(8, rel=0.005)
    assert trial.flip_time_s == pytest.approx(time_s - time_s[0])
    assert trial.scene_time_s == pytest.approx(trial.flip_time_s, abs=period_s / 2)
    assert trial.flip_time_s[-1] == pytest.approx(119 / 60, abs=0.51 * period_s)
    assert trial.cue_flip_time_s[0] == pytest.approx(-1, abs=0.51 * period_s)
    assert trial.still_flip_time_s[0] == pytest.approx(-1.5, abs=period_s)
    assert trial.dropped_frames == 0


def test_dropped_frames_are_counted_and_the_motion_catches_up(lab):
    moving_flips = itertools.count()

    def drops(stage):
        return 3 * (is_moving(stage) and next(moving_flips) == 9)

    lab.run(stage=StandInStage(drops=drops), trials=1)
    (trial,) = lab.session.trials()
    lag_frames = np.round(60 * np.subtract(trial.flip_time_s, trial.scene_time_s))
    assert trial.dropped_frames == 3
    assert lag_frames.tolist() == [0] * 10 + [3] + [0] * 16
    assert "ATTENTION: frames were dropped" in lab.said[-2]


def test_marks_can_be_undone_and_only_a_full_set_is_confirmed(lab):
    lab.write_study(design={"load": 2})
    script = iter([0, "space", 1, 2, 0, (99, 99), "space", 3, "space"])

    def person(stage):
        if stage.frame.pointer != "arrow":
            Participant()(stage)
        elif isinstance(step := next(script, "x"), str):
            stage.press(step)
        else:
            stage.click(stage.frame.xy_deg[step] if isinstance(step, int) else step)

    stage = lab.run(person, trials=1)
    (trial,) = lab.session.trials()
    assert trial.selected == (1, 3)
    clicks = [(click.object, click.marked) for click in trial.clicks]
    assert clicks == [(0, True), (1, True), (2, False), (0, False), (None, False), (3, True)]
    assert trial.flip_time_s[-1] < trial.clicks[0].time_s < trial.clicks[-1].time_s
    prompts = " ".join(frame.prompt for _, frame in stage.shown)
    assert all(part in prompts for part in ("2 to go", "1 to go", "one too many", "confirm"))


def test_clicks_during_the_motion_mark_nothing(lab):
    def person(stage):
        if is_moving(stage):
            stage.click(stage.scene.xy_deg[-1, 0])
        Participant()(stage)

    lab.run(person, trials=1)
    (trial,) = lab.session.trials()
    assert len(trial.clicks) == len(trial.selected) == trial.n_correct


def test_a_double_press_does_not_skip_the_next_screen(lab):
    first_seen = {}

    def person(stage):
        first_seen.setdefault(stage.frame.text, stage.time_s)
        reading = stage.frame.text.startswith("First") and stage.time_s - first_seen[stage.frame.text]
        if not 0.15 < reading < 2:
            Participant()(stage)

    stage = lab.run(person)
    assert sum(frame.text.startswith("First") for _, frame in stage.shown) >= 120


def test_mouse_gaze_is_the_pointer_and_a_blink_is_lost_gaze(lab):
    moving_flips = itertools.count(1)

    def person(stage):
        if is_moving(stage):
            stage.pointer = (-5.0, 7.0)
            stage.held = {"b"} if 10 <= next(moving_flips) < 20 else set()
        Participant()(stage)

    lab.run(person, trials=1)
    gaze = lab.session.live_gaze(lab.session.trials()[0])
    lost = np.isnan(gaze.xy_deg[:, 0])
    assert gaze.time_s[lost] == pytest.approx(np.arange(10, 20) / 60)
    assert (gaze.xy_deg[~lost & (gaze.time_s > 0.01)] == (-5, 7)).all()
    assert "much gaze was lost" in lab.said[-2]


def test_each_block_ends_with_a_verdict_that_the_participant_does_not_see(lab):
    stage = lab.run(Participant(errors=1))
    verdicts = [line for line in lab.said if line.startswith("Block")]
    assert len(verdicts) == 2
    assert "calibration error 0.00°, gaze loss 0%, dropped frames 0.0%, accuracy" in verdicts[0]
    assert "GOOD" in verdicts[0]
    assert not any("accuracy" in text for text in stage.texts())


def test_guessing_throughout_is_pointed_out(lab):
    lab.write_study(design={"load": 2, "scenes_per_condition": 10})
    lab.run(Participant(errors=1))
    assert "accuracy is near chance" in lab.said[-1]


def sloppy_at_calibration(menu_keys):
    answers, sloppy = iter(menu_keys), [True]
    answer = [None]

    def person(stage):
        if "adjusting" in stage.frame.text:
            answer[0] = answer[0] or next(answers)
            sloppy[0] = answer[0] != "r"
            stage.press(answer[0])
        elif " of 5" in stage.frame.prompt and sloppy[0]:
            stage.click(np.add(stage.frame.dot_deg, (0, 3)))
        else:
            Participant()(stage)

    return person


def test_a_poor_calibration_is_repeated(lab):
    lab.run(sloppy_at_calibration("r"), trials=1)
    assert [(e["passed"], round(e["mean_error_deg"], 6)) for e in lab.events("calibration")] == [
        (False, 3),
        (True, 0),
    ]
    assert lab.session.trials()[0].validation.mean_error_deg == 0


def test_an_override_is_logged_and_stays_in_the_verdict(lab):
    lab.run(sloppy_at_calibration("o"), trials=1)
    assert "3.00°" in lab.events("override")[0]["reason"]
    assert "calibration below the pass mark" in lab.said[-2]


@pytest.mark.parametrize(("key", "kind", "times"), [("p", "paused", 1), ("c", "calibration", 4)])
def test_pause_and_recalibrate_wait_for_the_end_of_the_trial(lab, key, kind, times):
    def in_first_block(stage):
        return is_moving(stage) and stage.scene.id in lab.session.info.blocks[0]

    lab.run(once(in_first_block, lambda stage: stage.press(key), Participant()))
    assert len(lab.events(kind)) == times
    assert len(lab.events("trial_started")) == 5


def test_escape_stops_a_trial_at_once_and_it_comes_again_last_and_marked(lab):
    lab.run(once(is_moving, lambda stage: stage.press("escape"), Participant()), trials=2)
    assert [trial.repeated for trial in lab.session.trials()] == [False, True]


def test_escape_and_q_at_the_drift_check_quit_and_its_trial_is_not_a_repeat(lab):
    def at_drift_check(stage):
        return "to start" in stage.frame.prompt

    lab.run(once(at_drift_check, lambda stage: stage.press("escape"), Participant(menu_key="q")), trials=1)
    assert [len(lab.events(kind)) for kind in ("calibration", "quit", "trial_started")] == [1, 1, 0]
    lab.run(resume=True)
    assert not lab.session.trials()[0].repeated


def looking_away(seconds, scenes):
    """A participant who leaves the cross for so long in each showing of these scenes."""
    flips = [0]

    def person(stage):
        flips[0] = flips[0] + 1 if is_moving(stage) else 0
        if flips[0]:
            stage.pointer = (
                (3.0, 0.0) if stage.scene.id in scenes() and flips[0] <= 60 * seconds else (0.0, 1.0)
            )
        Participant()(stage)

    return person


@pytest.mark.parametrize(("seconds", "broken"), [(0.05, False), (0.2, True)])
def test_gaze_away_from_the_cross_beyond_the_grace_period_flags_the_trial(lab, seconds, broken):
    lab.write_study(procedure={"central_fixation": "flag"})
    stage = lab.run(looking_away(seconds, lambda: lab.session.info.blocks[0]))
    assert [t.fixation_broken for t in lab.session.trials()] == [broken, broken, False, False]
    assert all(frame.cross for _, frame in stage.shown if frame.xy_deg is not None and not frame.see_through)


def test_a_broken_trial_is_requeued_once_at_the_end_of_its_block(lab):
    lab.write_study(procedure={"central_fixation": "requeue"})
    lab.run(looking_away(0.2, lambda: lab.session.info.blocks[0][:1]))
    (first, second), _ = lab.session.info.blocks
    shown = [(t.scene, t.fixation_broken, t.requeued, t.repeated) for t in lab.session.trials()[:3]]
    assert shown == [(first, True, True, False), (second, False, False, False), (first, True, False, True)]
    evidence = gather(load_cohort(lab.data.path), runs=2, gazes=["own"])
    assert evidence.recorded.trials["requeued_once"].tolist() == [0, 1, 0, 0]
    assert "leaves out the first showing of 1 of 4 trials" in instructed_section(evidence).findings[0].plain
    assert "of 1 trial, which came again." in methods_section(evidence, []).numbers["methods_text"]


def test_the_simulated_participant_needs_nobody_and_beats_chance(lab):
    lab.run(lambda stage: None, gaze="simulated")
    trials = lab.session.trials()
    assert len(trials) == 4
    assert sum(t.n_correct for t in trials) >= 9  # of 10, in half a second of motion
    assert all(np.isfinite(lab.session.live_gaze(t).xy_deg).all() for t in trials)


def test_the_simulated_participant_keeps_a_demanded_fixation(lab):
    lab.write_study(procedure={"central_fixation": "flag"})
    lab.run(lambda stage: None, gaze="simulated")
    assert not any(t.fixation_broken for t in lab.session.trials())


def test_a_new_session_needs_a_study_and_a_gaze_source(lab):
    with pytest.raises(SessionError, match="needs --study and --gaze"):
        lab.run(gaze=None)


def test_the_frame_loop_opens_no_file(lab):
    stage, opened, listening = StandInStage(), [], [True]

    def note(event, arguments):
        if listening and event == "open" and stage.frame and is_moving(stage):
            opened.append(arguments[0])

    sys.addaudithook(note)
    try:
        lab.run(stage=stage)
    finally:
        listening.clear()  # A hook cannot be taken off again.
    assert opened == []
