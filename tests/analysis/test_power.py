import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from typer.testing import CliRunner

from analysis.cli import app
from analysis.errors import AnalysisError
from analysis.layout import Layout
from analysis.population import Assumptions
from analysis.power.detection import pilot_power_table, power_table
from analysis.power.output import _fewest, summary, write_plan
from analysis.power.pilot import Pilot, estimate_pilot, pilot_grids
from analysis.power.planning import Request, _power, plan_from_pilot, plan_from_study
from analysis.power.pool import Pool, simulate_pool
from analysis.power.ranking import best_scenes, rank_scenes
from analysis.statistics.link import link_test
from analysis.synthesis import synthesize, synthetic_cohort
from experiment.record.data_folder import DataFolder
from experiment.study.model_input import model_stimuli
from experiment.study.schema import Study
from experiment.study.writing import commented_yaml
from model.observers import draw_observers, perform
from model.registry import MODELS, track
from stimuli.design import Design
from stimuli.generation import generate
from stimuli.trial_set import read_trial_set, write_trial_set
from tests.small import SMALL

STUDY = Study(
    design=Design(load=[2, 3], speed_deg_s=6, duration_s=3, arena_deg=(20, 16), scenes_per_condition=12)
)
APART, NO_LAPSES = Assumptions(max_lapse_rate=0.3, shared_skill=0), Assumptions(max_lapse_rate=0)


def run(*arguments):
    return CliRunner().invoke(app, ["power", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture(scope="module")
def scenes():
    return generate(STUDY.design).scenes


@pytest.mark.parametrize("name", ["serial", "attention"])
def test_cohorts_from_the_pool_are_like_people_who_really_do_the_task(scenes, name):
    tracker = MODELS[name]
    stimuli = model_stimuli(dict(list(scenes.items())[::2]), None, tracker)
    people = [o.model_copy(update={"gaze_follows_lapses": False}) for o in draw_observers(400, "both", 5)]
    human, model = np.empty((2, len(people), len(stimuli)))
    for column, stimulus in enumerate(stimuli.values()):
        done = perform(stimulus, people, tracker, [(column, row) for row in range(len(people))])
        human[:, column] = [stimulus.is_target[trial.selected].mean() for trial in done]
        model[:, column] = track(stimulus, [trial.gaze_deg for trial in done], tracker).accuracy

    # The spread of the model's scores differs by an eighth from one pool to the next.
    pools = [
        simulate_pool(stimuli, tracker, Assumptions(shared_skill=0), people=200, runs=100, seed=seed)
        for seed in range(6)
    ]
    cohorts = np.array([pool.cohort(5000, len(stimuli), np.random.default_rng(0)) for pool in pools])
    for ours, real in zip(cohorts.swapaxes(0, 1), (human, model), strict=True):
        assert ours.mean(axis=(1, 2)) == pytest.approx(real.mean(), abs=0.02)
        assert ours.mean(axis=2).std(axis=1).mean() == pytest.approx(real.mean(axis=1).std(), rel=0.15)
    drawn = cohorts[0]
    assert link_test(*drawn).r == pytest.approx(link_test(human, model).r, abs=3 / 400**0.5)
    ours, real = (
        np.corrcoef(*((each - each.mean(axis=0)).ravel() for each in pair))[0, 1]
        for pair in (drawn, (human, model))
    )
    assert ours == pytest.approx(real, abs=0.05)


def test_a_response_is_no_part_of_its_own_prediction():
    # Coin flips, whatever the gaze. With the response among the three runs, r would be 0.58.
    n_correct = np.random.default_rng(0).integers(2, size=(3000, 6, 3), dtype=np.int8)
    pool = Pool(list("abcdef"), n_correct, n_correct.mean(axis=2), *np.ones((2, 6), int), APART)
    [row] = power_table(pool, [20], [6], cohorts=600).itertuples()
    assert row.r == pytest.approx(0, abs=0.03)
    assert (row.power, row.false_positive_rate) == pytest.approx((0.025, 0.025), abs=0.018)


def test_power_is_the_textbooks_for_a_known_correlation():
    known = Pilot(np.array([[[1, 0.5], [0.5, 1]]]), 10 * np.eye(2)[None])
    table = power_table(known, [15, 40], [10, 1000], cohorts=600)
    r = 0.5 / (1 + 10 / table["trials"])
    expected = norm.cdf(np.arctanh(r) * np.sqrt(table["participants"] - 3) - norm.ppf(0.975))
    assert table["r"].tolist() == pytest.approx(r.tolist())
    assert (abs(table["power"] - expected) < 3 * table["power_se"] + 0.01).all()
    assert table["false_positive_rate"].mean() == pytest.approx(0.025, abs=0.015)


def test_a_small_pool_has_a_larger_monte_carlo_error():
    def error(people):
        rng = np.random.default_rng(0)
        n_correct = rng.binomial(1, rng.uniform(0.6, 0.9, (people, 1, 1)), (people, 8, 30)).astype(np.int8)
        pool = Pool(list("abcdefgh"), n_correct, n_correct.mean(axis=2), *np.ones((2, 8), int), NO_LAPSES)
        return power_table(pool, [15], [8], cohorts=400)["power_se"][0]

    assert error(16) > 1.5 * error(1000)


def test_beyond_its_scenes_a_pool_gives_the_power_of_one_that_has_that_many():
    rng = np.random.default_rng(0)
    rates = np.linspace(0.65, 0.8, 400)[:, None, None]
    n_correct = rng.binomial(4, rates, (400, 48, 20)).astype(np.int8)
    names = list(map(str, range(48)))
    long = Pool(names, n_correct, n_correct.mean(axis=2) / 4, *np.full((2, 48), 4), NO_LAPSES)
    short, real = (_power(pool, (12, 48), Request((8,)), None) for pool in (long.only(names[:12]), long))
    assert real["power"][1] > real["power"][0] + 0.4
    assert short["power"].tolist() == pytest.approx(real["power"].tolist(), abs=0.1)


def test_the_pools_error_is_the_spread_over_pools():
    def link(seed):
        rng = np.random.default_rng(seed)
        rates = np.linspace(0.6, 0.8, 400) + rng.normal(0, 0.04, 400)
        n_correct = rng.binomial(1, rates[:, None, None], (400, 8, 20)).astype(np.int8)
        pool = Pool(list("abcdefgh"), n_correct, n_correct.mean(axis=2), *np.ones((2, 8), int), Assumptions())
        return pool.describe(8, rng)

    links = pd.DataFrame(map(link, range(40)))
    assert np.arctanh(links["r"]).std() == pytest.approx(links["z_se"].mean(), rel=0.3)


def test_lapses_go_with_gaze_as_closely_as_assumed_and_stay_uniform():
    skill = np.linspace(0, 1, 20_000)
    rates = Assumptions(max_lapse_rate=0.5, shared_skill=0.6).lapse_rates(skill, np.random.default_rng(0))
    assert np.corrcoef(skill, rates)[0, 1] == pytest.approx(-0.6, abs=0.02)
    assert np.quantile(rates, [0.1, 0.5, 0.9]) == pytest.approx([0.05, 0.25, 0.45], abs=0.01)


def test_a_pilot_without_gaze_plans_for_the_design():
    pilot = replace(synthetic_cohort(SMALL, draw_observers(6, "lapses", 0)), policy="centroid")
    plan = plan_from_pilot(pilot, Request((20,), (8,)))
    assert "load" in set(plan.tests["test"])
    assert not {"link", "associated"} & set(plan.tests["test"])


def planted(people, scenes, seed, r=0.6):
    """B = [[1, r], [r, 1]] and W = 10 I, on scenes that differ widely."""
    rng = np.random.default_rng(seed)
    between = rng.multivariate_normal([0, 0], [[1, r], [r, 1]], people).T[..., None]
    return between + rng.normal(0, 10**0.5, (2, people, scenes)) + rng.normal(0, 20, scenes)


def test_a_large_pilot_with_gaps_gives_back_the_planted_covariances():
    grids = planted(3000, 20, seed=0)
    grids[:, np.random.default_rng(1).random(grids.shape[1:]) < 0.2] = np.nan
    pilot = estimate_pilot(*grids)
    assert pilot.between.mean(axis=0) == pytest.approx(np.array([[1, 0.6], [0.6, 1]]), abs=0.1)
    assert pilot.within.mean(axis=0) == pytest.approx(10 * np.eye(2), abs=0.2)


def test_a_condition_that_rotates_over_scenes_is_not_taken_for_noise():
    people, scenes = np.indices((40, 20)).reshape(2, -1)
    human, model = planted(40, 20, seed=0).reshape(2, -1)
    viewing = (people + scenes) % 2
    columns = {"participant": people, "scene": scenes, "factor_viewing": viewing}
    trials = pd.DataFrame(columns | {"accuracy": human + 9 * viewing, "model_accuracy": model + 9 * viewing})
    grids = pilot_grids(trials, Layout.of(trials, ["factor_viewing"]))
    pilot = estimate_pilot(*(grid.to_numpy() for grid in grids))
    assert pilot.within.mean(axis=0) == pytest.approx(10 * np.eye(2), abs=1.5)


def test_a_small_pilots_interval_covers_the_true_correlation():
    ends = [
        np.quantile(estimate_pilot(*planted(10, 20, seed)).correlations(40), [0.025, 0.975])
        for seed in range(80)
    ]
    assert np.mean([low < 0.6 / (1 + 10 / 40) < high for low, high in ends]) >= 0.88


def test_a_link_from_luck_alone_is_the_same_for_any_trials_and_its_interval_covers_it():
    rng, covered = np.random.default_rng(0), []
    for seed in range(30):
        pilot = estimate_pilot(*rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], (8, 16)).T, seed)
        low, high = np.quantile([pilot.correlations(trials) for trials in (1, 8)], [0.025, 0.975], axis=1)
        covered.append((low < 0.6) & (high > 0.6))
    assert np.mean(covered, axis=0).min() >= 0.85


@pytest.mark.parametrize(
    ("trials", "lows", "advice"),
    [
        ([1, 4, 8], [0.9, 0.9, 0.9], "80%: 20 participants × 4 trials."),
        ([4, 8, 16], [0.02, 0.5, 0.8], "8 trials. Its power may be as low as 0.50. To be safe, take 20 par"),
        ([4, 8, 16], [0.05, 0.0, 0.0], "No size is advised"),
        ([1, 2, 3], [0.9, 0.9, 0.9], "those scenes alone"),
    ],
)
def test_no_size_is_advised_that_the_data_cannot_support(trials, lows, advice):
    table = pd.DataFrame({"participants": 20, "trials": trials, "power": 0.95, "power_low": lows})
    assert advice in _fewest(table)


def test_a_small_pilot_leaves_power_wide_open():
    [row] = pilot_power_table(estimate_pilot(*planted(6, 20, seed=3)), [30], [20], cohorts=200).itertuples()
    assert row.power_low < row.power < row.power_high
    assert row.power_high - row.power_low > 0.5


def test_scenes_are_ranked_by_what_good_gaze_gains_and_not_by_luck(scenes):
    rng, names = np.random.default_rng(0), list(scenes)
    slopes = np.linspace(0.1, 0, len(names))
    model = pd.DataFrame(0.7 + rng.normal(size=(2000, 1)) * slopes, columns=names)
    model[names[-1]] += rng.normal(0, 0.2, len(model))
    ranking = rank_scenes(model.mask(rng.random(model.shape) < 0.05), scenes)
    assert ranking["scene"][:12].tolist() == names[:12]
    assert ranking.set_index("scene")["gaze_effect"][names].tolist() == pytest.approx(slopes, abs=0.01)
    assert [scenes[name].load for name in best_scenes(ranking, 4)] == [2, 2, 2, 2]
    assert best_scenes(ranking, 4, balanced=True) == [names[index] for index in (0, 12, 1, 13)]


def test_the_short_set_beats_random_sets_on_fresh_people():
    design = STUDY.design.model_copy(update={"load": (2, 4), "duration_s": 6})
    plan = plan_from_study(Study(design=design), Request((60,), (8,), pool=80, cohorts=250))
    sets = plan.comparison.set_index("set")
    assert sets["trials"].to_dict() == {"all": 24, "short": 8, "random": 8}
    assert sets.loc["short", "power"] > sets.loc["random", "power"] + 0.05
    assert set(plan.short_set.scenes) == set(plan.ranking["scene"][:8])


def test_the_command_writes_a_set_that_a_data_folder_takes_and_a_second_plan_replaces_it(tmp_path):
    study, out = tmp_path / "study.yaml", tmp_path / "plan"
    study.write_text(commented_yaml(SMALL, "Small"), encoding="utf-8")
    arguments = ["--study", study, "--out", out, "--participants", "6", "--trials", "4", "--pool", 16]
    assert "Simulated people" in run(*arguments, "--keep", 2).stdout
    short = read_trial_set(out / "short_set")
    assert len(DataFolder(tmp_path / "data").trial_set_for(SMALL, short).scenes) == 2
    assert json.loads((out / "power.json").read_bytes())["short_set_hash"] == short.hash
    assert pd.read_csv(out / "power.csv")[["participants", "trials"]].to_numpy().tolist() == [[6, 4]]
    run(*arguments, "--keep", 3, "--trials", "4,50")
    assert len(read_trial_set(out / "short_set").scenes) == 3
    assert pd.read_csv(out / "power.csv")["trials"].tolist() == [4, 50]
    assert len(DataFolder(tmp_path / "data").trial_set_for(SMALL).scenes) == 2


def test_a_trial_set_of_the_users_in_the_short_sets_place_is_refused_before_the_work(tmp_path, monkeypatch):
    write_trial_set(generate(SMALL.design), tmp_path / "short_set")
    monkeypatch.delattr("analysis.power.planning.SceneShares")
    with pytest.raises(ValueError, match="not replaced"):
        run("--study", "discs", "--out", tmp_path)


def test_a_pilot_plans_more_trials_than_it_had_even_from_plain_tables(tmp_path):
    pilot = replace(synthetic_cohort(STUDY, draw_observers(8, "gaze", 0)), trial_set=None)
    plan = plan_from_pilot(pilot, Request((20,), (6, 200), pool=16, cohorts=100))
    write_plan(plan, tmp_path, "A pilot.")
    assert plan.power.notna().all(axis=None)
    assert any("95% interval" in line for line in summary(plan))
    assert (tmp_path / "power.png").is_file()
    assert not (tmp_path / "short_set").exists()


def test_where_gaze_cannot_matter_there_is_no_power():
    study = SMALL.model_copy(update={"model": SMALL.model.model_copy(update={"noise_slope_per_deg": 0.0})})
    plan = plan_from_study(study, Request((10,), (4,), pool=16, cohorts=250))
    assert plan.power["power"][0] < 0.09
    assert plan.ranking["gaze_effect"].tolist() == [0] * 4


def test_a_pilot_of_two_people_is_refused(tmp_path):
    synthesize(SMALL, 2, tmp_path / "pilot")
    with pytest.raises(AnalysisError, match=r"(?s)4 participants.*--study"):
        run(tmp_path / "pilot", "--out", tmp_path / "out")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--participants", "3,10"], "from 4"),
        (["--participants", "ten"], "whole numbers"),
        (["--participants", ""], "Give 1 to"),
        (["--trials", "10001"], "from 1 to 10000"),
        (["--keep", 121], "from 1 to 120"),
        (["--pool", 10**6], "--pool"),
    ],
)
def test_an_impossible_request_is_refused(arguments, message, tmp_path):
    with pytest.raises(AnalysisError, match=message):
        run("--study", "discs", "--out", tmp_path, *arguments)


def test_a_pilots_hard_probes_are_not_taken_for_a_link():
    rng = np.random.default_rng(0)
    trials = pd.DataFrame(
        [(f"p{p}", f"s{s}") for p in range(8) for s in range(6)], columns=["participant", "scene"]
    )
    hard = rng.integers(2, size=len(trials))
    trials = trials.assign(
        probed=hard.astype(str), accuracy=1 - hard, model_accuracy=0.9 - 0.3 * hard, condition=0
    )
    for grid in pilot_grids(trials, Layout()):
        np.testing.assert_allclose(grid.std(), 0, atol=1e-12)
