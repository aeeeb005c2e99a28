"""What the operator's orders, and slips at the keyboard and mouse, do to a session and its record."""

import io

import pytest
from rich.console import Console as Terminal

from analysis.results import make_report
from analysis.sources import load_cohort
from experiment.console import late_orders
from experiment.flow.orders import Order
from experiment.flow.presenter import CONTINUE_KEYS
from experiment.flow.stage import COVERED
from experiment.operator.roster import roster
from experiment.record.finished_trials import finished_trials
from experiment.record.schedule import staircase_after
from tests.experiment.sessions import Page, once
from tests.experiment.stand_in_display import Participant, is_moving
from tests.waiting import until


def redo(planned):
    return {"do": "redo", "block": planned}


def analysed(lab):
    return [done.record for done in finished_trials(lab.session, lab.data.trial_set(), [])]


def roster_text(lab):
    Terminal(file=(out := io.StringIO()), width=200).print(roster(lab.data, []))
    return out.getvalue()


def wrong_until_redone(lab):
    return lambda stage: Participant(errors=not any("starts again" in line for line in lab.said))(stage)


@pytest.mark.parametrize(
    ("state", "name", "attempts"),
    [
        ("trial", "Trial 2", [1, 2, 2]),
        ("feedback", "Trial 2", [1, 1, 2, 2]),
        ("starting", "Trial 2", [1, 2, 2]),
        ("reading", "Trial 2", [1, 1, 2, 2]),
    ],
)
def test_a_redone_block_is_kept_and_only_its_new_attempt_is_analysed(lab, state, name, attempts):
    lab.write_study(procedure={"feedback": "always"})
    lab.run(wrong_until_redone(lab), console=Page(lab, (state, name, redo(1))))
    assert [trial.attempt for trial in lab.session.trials()] == [*attempts, 1, 1]
    trials = load_cohort(lab.data.path).trials
    assert trials[["block", "attempt", "accuracy"]].to_numpy().tolist() == [[1, 2, 1]] * 2 + [[2, 1, 1]] * 2
    assert "accuracy 100%" in lab.said[-1]
    assert all(text in roster_text(lab) for text in ("4/4", "100%", "block 1 redone"))


@pytest.mark.parametrize("name", ["Trial 3", "Trial 4"])
def test_a_redo_survives_a_quit_before_or_after_its_first_trial(lab, name):
    def person(stage):
        if "Paused" not in stage.frame.text:
            Participant()(stage)

    script = (
        ("reading", "Trial 2", redo(1)),
        ("trial", name, {"do": "stop"}),
        ("paused", name, {"do": "quit"}),
    )
    lab.run(person, console=Page(lab, *script))
    lab.run(resume=True)
    assert [(trial.block, trial.attempt) for trial in analysed(lab)] == [(1, 2), (1, 2), (2, 1), (2, 1)]
    assert len(lab.session.trials()) == 6


def test_an_abandoned_redo_costs_no_trials_and_takes_over_once_it_is_finished(lab):
    def person(stage):
        if "Paused" not in stage.frame.text:
            Participant()(stage)

    design = {"load": 2, "speed_deg_s": {"adapt": "quest"}, "scenes_per_condition": 3, "practice_scenes": 0}
    lab.write_study(design=design, procedure={"blocks": 1})
    stop = ("trial", "Trial 4", {"do": "stop"}), ("paused", "Trial 4", {"do": "quit"})
    lab.run(person, console=Page(lab, ("starting", "Trial 3", redo(0)), *stop), trials=3)
    assert [trial.attempt for trial in lab.session.trials()] == [1, 1, 2]
    assert "2 of 3 trials (the redo of block 1 is not finished) are saved" in lab.said[-1]
    cohort = load_cohort(lab.data.path)
    assert cohort.trials["attempt"].tolist() == [1, 1]
    assert any("attempt 2 is incomplete. Only attempt 1 is analysed" in notice for notice in cohort.notices)
    assert all(text in roster_text(lab) for text in ("2/3", "attempt 1 counts"))
    lab.run(resume=True)
    assert [trial.attempt for trial in analysed(lab)] == [2, 2, 1]
    first, second = lab.session.trials()[:2], analysed(lab)[:2]
    assert [trial.speed for trial in first] == [trial.speed for trial in second]


def test_a_lost_file_does_not_bring_back_the_attempt_that_was_replaced(lab):
    lab.run(console=Page(lab, ("reading", "Trial 2", redo(1))))
    lab.session.trial_path(1, 3).unlink()
    assert [(trial.block, trial.attempt) for trial in analysed(lab)] == [(1, 2), (2, 1), (2, 1)]


def test_the_last_block_can_be_redone_at_the_goodbye_but_not_an_earlier_one(lab):
    lab.run(console=Page(lab, ("goodbye", "Trial 4", redo(1)), ("goodbye", "Trial 4", redo(3))))
    assert [trial.attempt for trial in analysed(lab)] == [1, 1, 2, 2]


def test_a_pause_in_a_blocks_last_trial_comes_before_the_break(lab):
    texts = lab.run(console=Page(lab, ("trial", "Trial 2", {"do": "pause"}))).texts()
    assert [text.split()[0] for text in texts if text.startswith(("Paused", "Time"))] == ["Paused", "Time"]


def test_the_practice_is_repeated_with_its_instructions_and_the_block_goes_on(lab):
    stage = lab.run(console=Page(lab, ("trial", "Trial 1", redo(0))))
    assert [event["block"] for event in lab.events("trial_started")] == [0, 1, 0, 1, 2, 2]
    assert [trial.attempt for trial in lab.session.trials(practice=True)] == [1, 2]
    first_moves_s = next(time_s for time_s, frame in stage.shown if frame.cued)
    assert any("your targets" in frame.text for time_s, frame in stage.shown if time_s > first_moves_s)


def test_a_redone_staircase_starts_afresh_on_new_scenes(lab):
    lab.write_study(
        design={
            "load": 2,
            "speed_deg_s": {"adapt": "quest"},
            "scenes_per_condition": 3,
            "practice_scenes": 0,
        },
        procedure={"blocks": 1},
    )
    lab.run(console=Page(lab, ("starting", "Trial 3", redo(0))), trials=3)
    trials = lab.session.trials()
    assert [trial.speed for trial in trials[:2]] == [trial.speed for trial in trials[2:4]]
    assert len({trial.scene for trial in trials}) == len(trials) == 5


def test_a_redo_in_the_next_blocks_first_trial_stops_that_trial_which_ran_at_the_old_threshold(lab):
    staircase = {"adapt": "quest", "trials": 2}
    lab.write_study(
        design={"load": 2, "practice_scenes": 0}, procedure={"blocks": 1, "adaptive_speed": staircase}
    )
    page = Page(lab, ("trial", "Trial 3", redo(0)))
    lab.run(wrong_until_redone(lab), console=page)
    assert page.replies == [(True, "Trial 3 stops, and block 1 starts again now.")]
    trials = lab.session.trials()
    assert [(t.block, t.attempt) for t in trials] == [(1, 1), (1, 1), (1, 2), (1, 2), (2, 1), (2, 1)]
    [name] = lab.session.info.staircases
    threshold = staircase_after(lab.session.info, name, trials[2:4]).threshold
    assert [trial.speed for trial in trials[4:]] == pytest.approx([threshold] * 2, rel=1e-3)
    assert not lab.events("paused")


@pytest.mark.parametrize(
    ("seen", "sent", "button", "why"),
    [
        (("trial", "Trial 3"), ("starting", "Trial 4"), "redo_block", "a trial of block 2 is finished"),
        (("trial", "Trial 1"), ("trial", "Trial 2"), "stop", "Trial 1 is no longer running"),
        (("trial", "Trial 1"), ("feedback", "Trial 1"), "stop", "Trial 1 is no longer running"),
        (("trial", "Trial 4"), ("trial", "Trial 4"), "calibrate", "No trial is left"),
        (("goodbye", "Trial 4"), ("ended", "Trial 4"), "redo_block", "has ended"),
    ],
)
def test_an_order_that_comes_too_late_changes_nothing_and_says_why(lab, seen, sent, button, why):
    kept = {}

    def keep(page):
        kept.update(page.news["offers"][button]["order"])

    lab.write_study(procedure={"feedback": "always"})
    page = Page(lab, (*seen, keep), (*sent, kept))
    lab.run(console=page)
    [(accepted, text)] = page.replies
    assert not accepted
    assert why in text
    assert len(lab.events("trial_started")) == len(lab.session.info.plan)
    assert [event["reply"] for event in lab.events("console")] == [text]


def test_a_redo_from_two_pages_is_done_once_and_another_sessions_order_not_at_all(lab):
    stranger = {"do": "flag", "session": "another", "trial": "showing_1", "note": "not hers"}
    page = Page(
        lab, ("reading", "Trial 2", redo(1)), *[("starting", "Trial 4", o) for o in (redo(1), stranger)]
    )
    page.script[1][2]["attempt"] = 1
    lab.run(console=page)
    assert [accepted for accepted, _ in page.replies] == [True, False, False]
    assert (len(lab.events("redo")), lab.session.flags()) == (1, {})


def test_a_block_stays_closed_while_the_one_after_it_is_redone(lab):
    page = Page(lab, ("goodbye", "Trial 4", redo(3)), ("starting", "Trial 5", redo(1)))
    lab.run(console=page)
    assert [accepted for accepted, _ in page.replies] == [True, False]


def test_a_pause_in_the_last_trial_comes_before_the_goodbye(lab):
    texts = lab.run(console=Page(lab, ("trial", "Trial 4", {"do": "pause"}))).texts()
    assert [text.split()[0] for text in texts[-2:]] == ["Paused", "That"]


def test_nothing_that_a_participant_presses_ends_a_pause(lab):
    def person(stage):
        if "Paused" not in stage.frame.text:
            Participant()(stage)
        elif sum("Paused" in frame.text for _, frame in stage.shown) < 60:
            stage.click((0, 0))
            stage.press(*CONTINUE_KEYS)
        else:
            stage.press("q")

    lab.run(person, console=Page(lab, ("trial", "Trial 1", {"do": "pause"})))
    assert (len(lab.session.trials()), lab.events("continued")) == (1, [])


@pytest.mark.parametrize("ends_it", ["f8", "console"])
def test_an_answer_key_that_is_a_letter_of_the_operators_does_nothing_in_a_pause(lab, ends_it):
    def person(stage):
        if "ringed" in stage.frame.prompt:
            stage.press("g")
        elif "Paused" not in stage.frame.text:
            Participant()(stage)
        elif sum("Paused" in frame.text for _, frame in stage.shown) < 60:
            stage.press("g", "q")
        elif ends_it == "console":
            page.script = [("paused", "Trial 1", {"do": "quit"})]
        else:
            stage.press(ends_it)

    lab.write_study(procedure={"response": "probe_one", "yes_key": "g", "no_key": "q"})
    stage = lab.run(person, console=(page := Page(lab, ("trial", "Trial 1", {"do": "pause"}))))
    prompts = [frame.prompt for _, frame in stage.shown if "Paused" in frame.text]
    assert len(prompts) >= 60
    assert prompts[0] == "F5 goes on, C calibrates, and F8 saves and quits."
    assert (len(lab.session.trials()), lab.events("continued"), len(lab.events("quit"))) == (1, [], 1)


def test_a_late_note_does_not_hold_the_participant_while_the_backup_is_written(lab, monkeypatch):
    lab.run(trials=1, backup=str(lab.root / "backup"))
    monkeypatch.setattr(late_orders, "mirror_session", lambda *_: lab.run(resume=True))
    note = Order(do="flag", session=lab.session.info.key, trial="showing_1", note="sneezed")
    assert late_orders.carry_out_late(note, lab.data.path).text.endswith("Trial 1 is flagged.")
    assert lab.session.flags() == {"showing_1": ["sneezed"]}


def test_notes_can_be_read_after_a_resume(lab):
    flag = {"do": "flag", "note": "glasses slipped"}
    script = (
        ("trial", "Trial 1", {"do": "stop"}),
        ("paused", "Trial 1", flag),
        ("paused", "Trial 1", {"do": "quit"}),
    )
    lab.run(console=Page(lab, *script))
    lab.run(resume=True, console=(page := Page(lab)))
    assert page.news["notes"] == [
        {"tag": "showing_2", "name": "A stopped trial of block 1", "note": "glasses slipped"}
    ]


def test_a_flag_is_on_disk_while_its_trial_runs_and_reaches_the_analysis_but_no_report(lab, capsys):
    def look(stage):
        until(lambda: page.replies)
        assert (lab.session.flags(), lab.session.trials()) == ({"showing_2": ["=sneezed"]}, [])

    page = Page(lab, ("trial", "Trial 1", {"do": "flag", "note": "=sneezed"}))
    lab.run(once(lambda stage: is_moving(stage) and not page.script, look, Participant()), console=page)
    cohort = load_cohort(lab.data.path)
    assert cohort.trials["flagged"].tolist() == [True, False, False, False]
    make_report(cohort, out := lab.data.path.parent / "report", runs=2)
    assert "=sneezed" in capsys.readouterr().err
    assert "Trial 1 of participant 007 is flagged." in (out / "index.html").read_text(encoding="utf-8")
    assert not [path for path in out.rglob("*.*") if path.is_file() and b"sneezed" in path.read_bytes()]
    assert "1 flagged" in roster_text(lab)


def test_the_note_on_a_stopped_trial_reaches_the_researcher_but_does_not_mark_its_repeat(lab):
    flag = {"do": "flag", "trial": "showing_2", "note": "glasses slipped"}
    lab.run(console=Page(lab, ("trial", "Trial 1", {"do": "stop"}), ("paused", "Trial 1", flag)))
    cohort = load_cohort(lab.data.path)
    assert not cohort.trials["flagged"].any()
    assert any("(showing_2)" in notice for notice in cohort.notices)
    assert lab.session.flags() == {"showing_2": ["glasses slipped"]}


def lose_focus(stage):
    stage.focused = False
    stage.press(COVERED.name)


@pytest.mark.parametrize("before_it", [False, True])
def test_no_trial_runs_behind_another_window(lab, before_it):
    def person(stage):
        assert stage.focused or stage.frame.xy_deg is None
        if "Paused" not in stage.frame.text:
            Participant()(stage)

    when = (lambda stage: "to start" in stage.frame.prompt) if before_it else is_moving
    lab.run(
        once(when, lose_focus, person), console=Page(lab, ("paused", "Trial 1", {"do": "go_on"})), trials=2
    )
    assert [trial.repeated for trial in lab.session.trials()] == [False, not before_it]
    assert "front" in lab.events("paused")[0]["reason"]


def click_on_another_screen(stage):
    stage.focused = False


def test_a_click_on_the_operators_screen_costs_no_trial_and_the_keys_return_for_the_answer(lab):
    def person(stage):
        if stage.focused:
            Participant()(stage)

    lab.write_study(procedure={"response": "probe_one"})
    lab.run(once(is_moving, click_on_another_screen, person), trials=2)
    assert (lab.events("trial_interrupted"), lab.events("paused"), len(lab.session.trials())) == ([], [], 2)


def test_a_probe_dot_that_could_not_be_reported_is_not_a_miss(lab):
    lab.write_study(design={"duration_s": 4}, procedure={"probe_dots": {"count": 1}})
    page = Page(lab, ("paused", "Trial 1", {"do": "go_on"}))
    lab.run(once(is_moving, click_on_another_screen, Participant()), console=page, trials=1)
    assert ["probe dot" in event["reason"] for event in lab.events("trial_interrupted")] == [True]


def test_a_window_that_opens_during_the_response_only_flags_the_trial(lab):
    lab.run(once(lambda stage: stage.frame.see_through, lose_focus, Participant()), trials=1)
    [trial] = lab.session.trials()
    assert (trial.repeated, trial.n_correct, [*lab.session.flags()]) == (False, trial.asked, [trial.tag])


def test_a_double_click_marks_an_object_and_answers_one_dot(lab):
    def person(stage):
        click = stage.click
        stage.click = lambda place: (click(place), again.append(place), click(place))
        if again and stage.frame.dot_deg:
            click(again.pop())
        else:
            again.clear()
            Participant()(stage)
        del stage.click

    again = []
    lab.run(person, trials=1)
    [trial] = lab.session.trials()
    assert (trial.n_correct, len(trial.clicks)) == (trial.asked, trial.asked)
    assert [event["max_error_deg"] for event in lab.events("calibration")] == [0]


def test_a_few_trials_without_gaze_are_said_at_once_and_spoil_the_verdict(lab):
    def person(stage):
        stage.held = {"b"} if any(line.startswith("Trial 7") for line in lab.said) else set()
        Participant()(stage)

    lab.write_study(design={"scenes_per_condition": 4}, procedure={"blocks": 1})
    lab.run(person)
    assert "Trial 8" in lab.said[-3]
    assert "gaze loss 100%. ATTENTION" in lab.said[-3]
    assert "(trials without usable gaze: 1)" in lab.said[-2]
    assert "GOOD" not in lab.said[-2]


def test_a_trials_line_gives_the_planted_drift(lab):
    def person(stage):
        if "to start" in stage.frame.prompt:
            stage.click((0.9, -1.2))
        else:
            Participant()(stage)

    lab.run(person, trials=1)
    assert "gaze loss 0%, drift 1.5°." in lab.said[-3]


def test_the_terminal_and_the_roster_both_leave_out_requeued_trials(lab):
    def person(stage):
        first_showing = not any(line.startswith("Trial 1") for line in lab.said)
        stage.pointer = (5.0, 0.0) if first_showing and is_moving(stage) else (0.0, 0.0)
        Participant(errors=first_showing)(stage)

    lab.write_study(procedure={"central_fixation": "requeue"})
    lab.run(person)
    assert lab.session.trials()[0].requeued
    assert "accuracy 100%" in lab.said[-1]
    assert "100%" in roster_text(lab)
