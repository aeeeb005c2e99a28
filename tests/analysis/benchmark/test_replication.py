"""A finding's study, from `init` through simulated people to the report."""

from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import experiment.cli
from analysis.report.build import build_report
from analysis.report.content import Omission, Plot, Table
from analysis.report.evidence import gather
from analysis.report.sections.replication import replication_section
from analysis.statistics.adaptation import without_search
from analysis.synthesis import synthetic_cohort
from calibration.frames import FrameGaze
from experiment.study.schema import load_study
from model.observers import draw_observers


def evidence_of(study, people=3, **design):
    short = {"scenes_per_condition": 2, "practice_scenes": 0, "duration_s": 2.0} | design
    procedure = study.procedure.model_dump()
    procedure["adaptive_speed"]["trials"] = 22
    study = study.model_validate(
        study.model_dump() | {"design": study.design.model_dump() | short, "procedure": procedure}
    )
    return gather(synthetic_cohort(study, draw_observers(people, "both", 0)), runs=2, gazes=["own"])


def means(evidence):
    section = replication_section(evidence, evidence.cohort.study.finding)
    [table] = (part.frame for part in section.parts if isinstance(part, Table) and part.name == "replication")
    return table.set_index("cell")["value"]


def test_the_report_of_a_replication_draws_the_published_result_beside_its_own(tmp_path):
    arguments = ["init", "--study", "speed-online", "--out", str(tmp_path)]
    assert CliRunner().invoke(experiment.cli.app, arguments, catch_exceptions=False).exit_code == 0
    evidence = evidence_of(load_study(tmp_path / "study.yaml"))
    report = build_report(gather(evidence.cohort, runs=2))
    [plot] = (each for each in report.parts(Plot) if each.name == "replication")
    drawn = {line.get_label(): line.get_ydata().tolist() for line in plot.draw(*plot.arguments).axes[0].lines}
    own = evidence.trials.groupby("speed_deg_s")["accuracy"].mean().tolist()
    assert drawn == {"People, published": [0.903, 0.690, 0.578], "These people": pytest.approx(own)}
    assert "the published finding: “In a small, crowded arena" in report.headline


@pytest.mark.parametrize(("accuracies", "found"), [((0.9, 0.7, 0.6), True), ((0.7, 0.7, 0.7), False)])
def test_people_are_held_to_the_benchmarks_criteria(accuracies, found):
    evidence = evidence_of(load_study("speed-online"), 2)
    planted = evidence.trials["speed_deg_s"].map(dict(zip((1, 4, 8), accuracies, strict=True)))
    evidence = replace(
        evidence, cohort=replace(evidence.cohort, trials=evidence.cohort.trials.assign(accuracy=planted))
    )
    assert replication_section(evidence, evidence.cohort.study.finding).findings[0].found is found


def test_a_study_that_dropped_a_condition_is_drawn_but_not_judged():
    evidence = evidence_of(load_study("speed-online"), 2, speed_deg_s=[1, 4])
    section = replication_section(evidence, evidence.cohort.study.finding)
    assert section.findings[0].found is None
    assert not [part for part in section.parts if isinstance(part, Omission)]
    assert means(evidence).index.tolist() == ["1", "4"]


@pytest.mark.parametrize(
    ("columns", "searched"),
    [
        (["staircase", "staircase_adapts"], [True, False]),
        (["staircase"], [True, False]),
        (["staircase_adapts"], [True, False]),
        (["staircase", "staircase_adapts"], [True]),
    ],
)
def test_a_finding_and_the_design_leave_out_the_same_search_trials(columns, searched):
    evidence = evidence_of(load_study("spacing"), 2)
    cohort = evidence.cohort.subset(evidence.cohort.trials["staircase_adapts"].isin(searched))
    search = cohort.trials["staircase_adapts"] == 1
    trials = cohort.trials.drop(columns=["staircase", "staircase_adapts"]).assign(
        accuracy=np.where(search, 0.5, 1), **cohort.trials[columns].where(search, axis=0)
    )
    right = 1 if False in searched else 0.5
    assert means(replace(evidence, cohort=replace(cohort, trials=trials))).tolist() == [right] * 2
    assert without_search(trials)["accuracy"].mean() == right


def test_speed_limits_are_the_staircases_thresholds():
    evidence = evidence_of(load_study("ring-speed-by-radius"), 2)
    last = evidence.trials.groupby(["participant", "factor_radius_deg"])["staircase_threshold"].first()
    assert means(evidence).to_dict() == pytest.approx(last.groupby("factor_radius_deg").mean().to_dict())


def test_peoples_clicks_give_their_lag():
    evidence = evidence_of(load_study("position-lag"), 2)
    cohort = evidence.cohort
    pairs = zip(cohort.trials["scene"].map(cohort.scenes), cohort.questions(), strict=True)
    x, y = np.array([scene.positions_at(scene.time_s[-1] - 0.1)[asked.probed] for scene, asked in pairs]).T
    late = replace(cohort, trials=cohort.trials.assign(clicked_x_deg=x, clicked_y_deg=y))
    assert means(replace(evidence, cohort=late)).to_dict() == pytest.approx({"1": 100, "2": 100, "4": 100})


@pytest.mark.parametrize("name", ["gaze-lag", "gaze-at-centre", "rescue-saccades"])
def test_gaze_that_is_held_in_a_blink_is_not_measured(name):
    evidence = evidence_of(load_study(name), 2, duration_s=6.0)

    def measured(held_deg):
        gazes = []
        for scene in evidence.cohort.trials["scene"].map(evidence.cohort.scenes):
            blink = scene.time_s % 2 > 1.5
            late_deg = scene.positions_at(scene.time_s - 0.11)[:, scene.is_target].mean(axis=1)
            gazes.append(FrameGaze(np.where(blink[:, None], held_deg(scene), late_deg), blink))
        return means(replace(evidence, cohort=replace(evidence.cohort, gaze=gazes))).to_dict()

    on_a_target = measured(lambda scene: scene.xy_deg[:, scene.is_target.argmax()])
    assert on_a_target == measured(lambda scene: 30.0)
    assert name != "gaze-lag" or on_a_target == pytest.approx({"gaze_lag": 110}, abs=8)
