"""The findings' files, and the verdicts on models whose behaviour is planted."""

import functools

import numpy as np
import pandas as pd
import pytest

from analysis.benchmark.experiment import measure
from analysis.benchmark.trials import new_scenes
from analysis.replication.cells import cell_name, cell_names, combinations
from analysis.replication.criteria import checks
from analysis.statistics.published import published_table
from experiment.operator.one_target import one_target_accuracy
from experiment.study.contradictions import LEAST_ABOVE_CHANCE
from experiment.study.published_finding import FINDINGS, Criterion
from experiment.study.schema import load_study
from model.registry import MODELS, load_model
from scripts.write_benchmark import SETS
from tests.analysis.benchmark.planted import Planted, centroid, small, tried


def never_errs(stimulus, gaze_deg, runs, rng):
    return np.tile(stimulus.targets, (runs, 1))


def guesses(stimulus, gaze_deg, runs, rng):
    return rng.random((runs, len(stimulus.is_target))).argsort()[:, : len(stimulus.targets)]


@functools.cache
def verdicts(function):
    """What a plain function cannot answer goes to a model that also looks and gives positions."""
    plain = {name: tried(name, load_model(function)).verdict for name in FINDINGS}
    whole = (
        Planted() if function is never_errs else Planted(holds=lambda _: 0, looks=lambda s: 0 * centroid(s))
    )
    return {
        name: tried(name, whole, 500 if name == "rescue-saccades" else 40).verdict
        if found == "not run"
        else found
        for name, found in plain.items()
    }


@pytest.mark.parametrize("function", [never_errs, guesses])
def test_a_model_that_never_errs_or_only_guesses_passes_at_most_one_finding(function):
    assert sum(verdict != "fail" for verdict in verdicts(function).values()) <= 1


@pytest.mark.parametrize("name", FINDINGS)
def test_each_finding_can_fail(name):
    assert "fail" in (verdicts(never_errs)[name], verdicts(guesses)[name])


@pytest.mark.parametrize("name", FINDINGS)
def test_each_finding_is_named_after_its_file_and_its_people_show_it(name):
    study = load_study(name)
    assert study.name == name
    assert set(study.finding.people) <= set(cell_names(study))
    assert not study.finding.people or all(check.met for check in checks(study.finding, study.finding.people))


@pytest.mark.parametrize("name", FINDINGS)
def test_no_verdict_rests_on_a_staircase_that_one_target_would_satisfy(name):
    study = load_study(name)
    finding = study.finding
    judged = {cell for criterion in finding.shows for cell in criterion.of}
    for each in combinations(study):
        cells = {cell_name(finding, each.levels, measured) for measured in finding.measure}
        if each.staircase is not None and each.design.load != (1,) and cells & judged:
            [scene], procedure = new_scenes(each, 0, 1).scenes.values(), each.condition.procedure
            floor = one_target_accuracy(procedure.question, scene)
            assert procedure.adaptive_speed.accuracy >= floor + LEAST_ABOVE_CHANCE


def test_built_in_models_name_only_findings_and_data_sets_that_exist():
    named = {name for model in MODELS.values() for name in model.fitted_to}
    assert named - set(FINDINGS) == set(SETS)


def test_peoples_values_are_those_of_the_published_tables():
    discs = published_table("discs_accuracy").query("source == 'human'")
    cells = {f"{row.load}/{row.speed_deg_s}": row.accuracy for row in discs.itertuples()}
    assert load_study("load-and-speed").finding.people == pytest.approx(cells, abs=0.00051)
    levels = published_table("occlusion_accuracy").set_index(["factor", "level"])["human"]
    assert load_study("pictures-occlusion").finding.people == levels["occlusion"].to_dict()
    assert load_study("pictures-similarity").finding.people == levels["similarity"].to_dict()
    assert list(load_study("pictures-load").finding.people.values()) == levels["objects"].tolist()


def test_computed_values_follow_from_the_sources_data(shared):
    blanks = pd.read_parquet(shared / "real/blanks/trials.parquet").query("experiment == 'e03'")
    limits = pd.read_csv(shared / "published/rings_thresholds.csv").set_index(
        ["study", "targets", "objects"]
    )["rev_s"]
    for name, values in {
        "blank-length": blanks.groupby("blank_s")["n_correct"].mean(),
        "speed-online": pd.read_csv(shared / "real/battery/cells.csv")["accuracy"],
        "frequency-limit": [limits["HC2013-E1", 1, objects] for objects in (6, 9, 12)],
        "frequency-limit-by-load": limits.drop("VSS2014").xs(9, level="objects").groupby("targets").mean(),
        "ring-speed-by-load": [limits["VSS2014", load, 2] for load in (1, 2, 3)],
    }.items():
        assert list(load_study(name).finding.people.values()) == pytest.approx(list(values), abs=0.00051)


def test_no_unchecked_number_can_set_a_bound():
    finding = load_study("load-to-five").finding
    relative = Criterion(says="The fall", of={"1": 1, "5": -1}, times_people=(0.5, 2))
    with pytest.raises(ValueError, match="`people` has no value for 1"):
        finding.model_validate(finding.model_dump() | {"shows": [relative]})


def speed_deg_s(stimulus):
    return np.median(np.linalg.norm(np.diff(stimulus.xy_deg, axis=0), axis=-1)) / stimulus.time_s[1]


def test_planted_speed_limits_are_found():
    # Its accuracy is 90% at the limit: it holds the targets on some runs, and guesses on the rest.
    def holds(stimulus):
        load = len(stimulus.targets)
        limit, needed = 10 - 2 * np.log2(load), (0.9 - load / 16) / (1 - load / 16)
        return 1 / (1 + (1 / needed - 1) * (speed_deg_s(stimulus) / limit) ** 8)

    outcome = tried("speed-limit-by-load", Planted(holds=holds), 60)
    assert outcome.measured.values[0] == pytest.approx([10, 8, 6, 4], rel=0.1)
    assert outcome.verdict == "pass"


def by_duration(limit_deg_s, floor=0.0):
    def holds(stimulus):
        return floor + (1 - floor) * np.exp(-speed_deg_s(stimulus) / limit_deg_s * stimulus.time_s[-1] / 20)

    return Planted(holds=holds)


def test_speed_is_matched_so_that_quick_and_slow_models_meet_peoples_mean():
    quick, slow = (tried("duration", by_duration(limit), 100) for limit in (8, 2))
    assert quick.measured.speeds[0, 0] / slow.measured.speeds[0, 0] == pytest.approx(4, rel=0.25)
    assert quick.measured.values[0].mean() == pytest.approx((0.91 + 0.74) / 2, abs=0.03)
    assert (quick.verdict, slow.verdict) == ("pass", "pass")


@pytest.mark.parametrize(("limit_deg_s", "end"), [(45, "too accurate"), (0.2, "too poor")])
def test_a_model_at_an_end_of_the_range_has_not_passed_though_its_effect_is_right(limit_deg_s, end):
    outcome = tried("duration", by_duration(limit_deg_s), 100)
    assert all(check.met[0] for check in outcome.checks)
    assert outcome.verdict == "fail"
    assert end in outcome.reason


@pytest.mark.parametrize(("fall", "borderline"), [(0.085, True), (0.2, False)])
def test_an_effect_near_its_bound_is_called_borderline(fall, borderline):
    def holds(stimulus):
        return 0.95 - speed_deg_s(stimulus) / 40 - 2 * fall * (stimulus.time_s[-1] > 10)

    assert tried("duration", Planted(holds=holds), 60).borderline == borderline


@pytest.mark.parametrize("rate_hz", [60, 20, 12.5])
def test_a_planted_lag_of_positions_is_found_wherever_the_last_sample_falls(rate_hz):
    outcome = tried("position-lag", Planted(late_s=lambda load: 0.02 + 0.02 * load, rate_hz=rate_hz))
    assert outcome.measured.values[0] == pytest.approx([40, 60, 100], abs=4)
    assert outcome.verdict == "pass"


def test_a_planted_lag_of_gaze_is_found():
    outcome = tried("gaze-lag", Planted(looks=lambda stimulus: centroid(stimulus, 0.11)))
    assert outcome.measured.values[0, 0] == pytest.approx(110, abs=8)
    assert outcome.verdict == "pass"


def test_gaze_that_leaves_the_centre_as_load_rises_shows_both_findings_on_it():
    def looks(stimulus):
        share = {1: 0, 2: 0, 3: 0.3, 4: 0.8}[len(stimulus.targets)]
        at_target = np.arange(len(stimulus.time_s)) % 60 < 60 * share
        return np.where(at_target[:, None], stimulus.xy_deg[:, stimulus.targets[0]], centroid(stimulus))

    centre = tried("gaze-at-centre", Planted(looks=looks))
    assert centre.cells["3/centroid_looks"][0] == pytest.approx(0.7, abs=0.05)
    assert (centre.verdict, tried("gaze-by-load", Planted(looks=looks)).verdict) == ("pass", "pass")


def test_gaze_that_is_mostly_on_the_targets_does_not_show_looking_at_the_centre():
    values = {"1/target_looks": 0.97, "3/centroid_looks": 0.35, "3/target_looks": 0.65}
    assert not all(check.met for check in checks(load_study("gaze-at-centre").finding, values))


@pytest.mark.parametrize(("watched", "verdict"), [(np.argmin, "pass"), (lambda gaps, axis: 0, "fail")])
def test_rescue_needs_gaze_at_the_threatened_target_and_not_at_any(watched, verdict):
    def looks(stimulus):
        z = stimulus.xy_deg @ [1, 1j]
        gaps = abs(z[:, stimulus.is_target, None] - z[:, None, ~stimulus.is_target]).min(axis=2)
        return stimulus.xy_deg[np.arange(len(z)), stimulus.targets[watched(gaps, axis=1)]]

    assert tried("rescue-saccades", Planted(looks=looks), 100).verdict == verdict


def test_swaps_among_targets_are_told_from_swaps_with_nontargets():
    def swaps(stimulus, gaze_deg, runs, rng):
        chosen = np.tile(stimulus.targets, (runs, 1))
        chosen[rng.random(runs) < speed_deg_s(stimulus) / 8, :2] = stimulus.targets[1::-1]
        chosen[::10, 3] = np.flatnonzero(~stimulus.is_target)[0]
        return chosen

    outcome = tried("identity-swaps", load_model(swaps), 40)
    # Of 32 runs, 4 lose one of 4 labels to one of 4 nontargets. The rest of the 30% go to 3 other targets.
    assert outcome.measured.values[0] == pytest.approx([(0.3 - 1 / 32) / 3, 1 / 32 / 4], rel=0.1)
    assert outcome.verdict == "pass"


@pytest.mark.parametrize(
    ("name", "lacks"), [("gaze-lag", "where to look"), ("position-lag", "where it takes")]
)
def test_a_model_without_gaze_or_positions_is_not_run(name, lacks):
    outcome = tried(name, load_model(guesses))
    assert (outcome.verdict, outcome.borderline) == ("not run", False)
    assert lacks in outcome.reason


@pytest.mark.parametrize("name", ["load-to-five", "centre-looks-help", "spacing"])
def test_a_model_that_can_look_for_itself_still_obeys_the_cross(name):
    def refuses(stimulus):
        raise AssertionError("It was left to choose.")

    assert all(each.condition.procedure.viewing != "free" for each in combinations(load_study(name)))
    assert tried(name, Planted(looks=refuses)).verdict == "fail"


def test_without_its_network_a_model_of_appearance_misses_only_the_pictures(monkeypatch):
    monkeypatch.setattr("stimuli.network.find_spec", lambda name: None)
    assert tried("speed-alone", MODELS["occlusion"]).verdict != "not run"
    study = small("pictures-similarity")
    few = study.design.model_copy(update={"load": (2,), "occlusion": (0.0,), "scenes_per_condition": 1})
    assert "[appearance]" in measure(study.model_copy(update={"design": few}), MODELS["occlusion"], 0).why_not


def test_a_result_right_at_a_bound_meets_it():
    finding = load_study("brief-occlusion").finding
    at_bound = [check for check in checks(finding, {"0": 0.8, "0.1": 0.75}) if check.high == 0.05]
    assert [bool(check.met) for check in at_bound] == [True]
