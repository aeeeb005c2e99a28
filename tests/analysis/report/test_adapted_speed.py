"""Which measure answers a study's question, where staircases set some or all of the speeds."""

from dataclasses import replace

import pytest

from analysis.power.expected import design_tests
from analysis.report.evidence import gather
from analysis.report.sections.design import design_section
from analysis.report.sections.methods import methods_section
from analysis.report.sections.thresholds import thresholds_section
from analysis.statistics.visits import visit_reliability
from analysis.synthesis import synthetic_cohort
from experiment.study.schema import Study
from model.observers import draw_observers

EVENS_OUT = "Speed was adapted, which evens out accuracy."
GAINS = "planned: accuracy by group × visit"
COST = {"load": {"cost": {2: 1, 4: -1}}}


def staircase(**settings):
    return {"adaptive_speed": {"adapt": "quest", "trials": 6, "speed_range": [2, 30]} | settings}


def evidence_of(load=4, **study):
    design = {
        "load": load,
        "speed_deg_s": 14,
        "duration_s": 2,
        "scenes_per_condition": 4,
        "practice_scenes": 0,
    }
    study = Study.model_validate({"design": design, "groups": ["training", "control"]} | study)
    return gather(synthetic_cohort(study, draw_observers(8, "both", 0)), runs=2, gazes=["own"])


def findings(evidence):
    return {finding.name: finding for finding in design_section(evidence, None).findings}


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr("analysis.report.sections.design.accuracy_by_condition", lambda *_: None)


@pytest.fixture(scope="module")
def drilled():
    return evidence_of(visits={"pre": {}, "drill": {"procedure": staircase(main_blocks=False)}, "post": {}})


def test_tests_at_a_set_speed_answer_the_question_though_the_drill_adapts(drilled):
    found, trials = findings(drilled), drilled.trials
    means = trials.groupby(["factor_group", "participant", "factor_visit"])["accuracy"].mean().unstack()
    gains = (means["post"] - means["pre"]).groupby("factor_group").mean()
    assert found[GAINS].size == pytest.approx(gains["training"] - gains["control"])
    assert not any(EVENS_OUT in finding.plain for finding in found.values())
    retest = visit_reliability(trials, drilled.layout).query("measure == 'accuracy'")
    assert retest[["first", "second"]].to_numpy().tolist() == [["pre", "post"]]


def test_without_the_drill_no_speed_is_adapted(drilled):
    part = gather(drilled.recorded, runs=2, gazes=["own"], where="visit != 'drill'")
    said = "Speed was set for each participant"
    assert [said in methods_section(each).numbers["methods_text"] for each in (drilled, part)] == [
        True,
        False,
    ]


@pytest.mark.parametrize(("post", "answers"), [({}, False), ({"trials": 0, "from_last_visit": True}, True)])
def test_accuracy_compares_gains_only_if_the_second_visit_keeps_the_speed(post, answers):
    visits = {"pre": {"procedure": staircase()}, "post": {"procedure": staircase(**post)}}
    found = findings(evidence_of(visits=visits))
    assert (GAINS in found) == answers
    assert (EVENS_OUT not in found["design: accuracy by visit"].plain) == answers


def test_a_block_that_one_person_missed_does_not_pass_for_a_change_of_speed():
    visits = {
        "pre": {"procedure": staircase()},
        "post": {"procedure": staircase(trials=0, from_last_visit=True)},
    }
    cohort = evidence_of([2, 4], visits=visits).cohort
    missed = cohort.trials.eval("participant == 'sim002' and visit == 'post' and load == 4")
    assert EVENS_OUT not in findings(gather(cohort.subset(~missed), runs=2, gazes=["own"]))[GAINS].plain


def test_accuracy_answers_with_a_note_where_one_of_the_conditions_has_no_threshold():
    assert (
        EVENS_OUT
        in findings(evidence_of(visits={"pre": {"procedure": staircase()}, "post": {}}))[GAINS].plain
    )


def test_accuracy_answers_where_a_table_that_names_no_staircase_gives_a_condition_no_threshold():
    cohort = evidence_of(visits={"pre": {"procedure": staircase(trials=24)}, "post": {}}).cohort
    trials = cohort.trials.drop(columns=cohort.trials.filter(like="staircase").columns)
    assert EVENS_OUT in findings(gather(replace(cohort, trials=trials), runs=2, gazes=["own"]))[GAINS].plain


def test_a_drill_with_a_staircase_for_each_load_does_not_take_the_question_from_the_set_speeds():
    evidence = evidence_of([2, 4], visits={"pre": {}, "drill": {"procedure": staircase()}}, contrasts=COST)
    assert "planned: accuracy by load" in findings(evidence)


def test_a_plan_leaves_to_the_thresholds_what_the_report_does_even_if_later_trials_name_no_staircase():
    contrasts = COST | {"cue": {"colour": {"a": 1, "b": -1}}}
    cues = {"cue": {"a": {}, "b": {"display": {"object": "#ff0000"}}}}
    evidence = evidence_of(
        [2, 4], procedure=staircase(for_each=["load"]), conditions=cues, contrasts=contrasts
    )
    assert [test.name for test in design_tests(evidence, simulated=False) if test.weights] == ["cue: colour"]
    main = evidence.trials["staircase_adapts"] == 0
    unnamed = evidence.trials.assign(**evidence.trials.filter(like="staircase").mask(main, axis=0))
    for each in (evidence, replace(evidence, trials=unnamed)):
        assert [name for name in findings(each) if "planned" in name] == ["planned: accuracy by cue"]


def test_loads_that_share_a_staircase_are_compared_on_the_trials_after_its_search():
    contrasts = COST | {"group": {"lead": {"training": 1, "control": -1}}}
    evidence = evidence_of([2, 4], procedure=staircase(for_each=[]), contrasts=contrasts)
    found, main = findings(evidence), evidence.trials.query("staircase_adapts == 0")
    means = main.groupby(["load", "participant"])["accuracy"].mean().groupby("load").mean()
    assert found["planned: accuracy by load"].size == pytest.approx(means[2] - means[4])
    assert EVENS_OUT not in found["design: accuracy by load"].plain
    assert EVENS_OUT in found["planned: accuracy by group"].plain
    text = methods_section(evidence, [design_section(evidence, None)]).numbers["methods_text"]
    assert "left out the trials that moved a staircase" in text


def test_thresholds_with_unlike_criteria_are_not_listed_beside_them_in_another_order():
    evidence = evidence_of([2, 4], procedure=staircase(main_blocks=False), contrasts=COST)
    assert "planned: accuracy by load" not in findings(evidence)
    assert thresholds_section(evidence).findings[0].answer.startswith("People were 75% right at")
    unlike = evidence.trials.assign(staircase_accuracy=0.9 - evidence.trials["load"] / 40)
    answer = thresholds_section(replace(evidence, trials=unlike)).findings[0].answer
    assert answer.startswith("People were at their threshold at")
