"""When targets were lost: against planted moments, the written-out algebra, and scenes made by hand."""

import itertools
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from analysis.cohorts.cohort import BROKEN_SCENE
from analysis.losses.answers import Answers, answers_of
from analysis.losses.holding import NOTHING, holding_of
from analysis.losses.passes import close_passes
from analysis.losses.posterior import _endings, _look_back
from analysis.losses.verdicts import verdicts
from analysis.report.content import Omission, Plot, Table
from analysis.report.evidence import gather
from analysis.report.sections.losses import losses_section
from analysis.report.sections.objects import objects_section
from analysis.synthesis import synthetic_cohort
from calibration.frames import FrameGaze
from experiment.study.schema import Study
from model.observers import Observer
from model.registry import DEFAULT, MODELS
from model.tracking import Beliefs, Tracking
from scripts import validate_losses
from stimuli.scene import Scene

TIME_S = np.arange(241) / 60


def crossing():
    """The target a meets b head on at 1 s, 0.5° apart, and c at 3 s, 1° apart. d is far from all."""
    still = np.zeros(len(TIME_S))
    paths = [
        (5 * TIME_S - 10, still),
        (-5 * TIME_S, still + 0.5),
        (still + 5, still - 1),
        (still, still + 12),
    ]
    is_target = np.array([True, False, False, False])
    xy_deg = np.array(paths).transpose(2, 0, 1)
    return Scene("crossing", TIME_S, xy_deg, is_target, tuple("abcd"), {"load": 1}, np.ones((4, 2)))


@pytest.fixture(scope="module")
def by_hand():
    """Four trials of that scene, with gaze at (-5, 6), and a click on each object in turn."""
    design = {"load": 1, "speed_deg_s": 5, "duration_s": 1, "scenes_per_condition": 4}
    cohort = synthetic_cohort(Study(design=design, procedure={"blocks": 1}), [Observer()])
    gaze = FrameGaze(np.tile(np.float32([-5, 6]), (len(TIME_S), 1)), np.zeros(len(TIME_S), bool))
    trials = cohort.trials.assign(scene="crossing", n_correct=[1, 0, 0, 0], accuracy=[1.0, 0, 0, 0])
    changes = {"scenes": {"crossing": crossing()}, "trial_set": None, "selected": [(0,), (1,), (2,), (3,)]}
    return replace(cohort, trials=trials, gaze=[gaze] * 4, **changes)


def section_of(cohort, **options):
    evidence = gather(cohort, runs=16, gazes=["own"], **options)
    section, _ = losses_section(evidence)
    return section, {part.name: part.frame for part in section.parts if isinstance(part, Table)}


def test_only_a_lasting_change_is_a_loss_and_a_hidden_target_is_none():
    hidden, given_up = -1, -2
    runs = [
        [0] * 3 + [2] + [0] * 8,
        [0] * 3 + [hidden] * 6 + [0] * 3,
        [0] * 4 + [2] * 8,
        [0] * 6 + [given_up] * 6,
        [0, 2, 2, 2, 0, 0, 0, hidden, hidden, 1, 1, 1],
        [0] * 9 + [hidden] * 3,
    ]
    assigned = np.array(runs)[None, ..., None]
    xy_deg = np.where(assigned == given_up, np.nan, 0)[..., None].repeat(2, axis=-1)
    beliefs = Beliefs(np.arange(12) / 10, xy_deg, xy_deg[..., 0], assigned.clip(-1))
    chosen = np.array([0, 0, 2, 1, 1, 2])[None, :, None]
    _, lost_s, lost_to = holding_of(Tracking(chosen, np.arange(3) == 0, MODELS[DEFAULT], 0, beliefs))
    np.testing.assert_allclose(lost_s.ravel(), [np.nan, np.nan, 0.35, 0.55, 0.65, 0.85])
    assert lost_to.ravel()[2:].tolist() == [2, NOTHING, 1, NOTHING]


def test_a_target_is_not_lost_while_a_belief_from_another_ring_answers_for_it():
    # Targets 0 and 1 share their rings with 2 and 3. In the last run, ring 0 has an answer of its own.
    runs = [
        ([0] * 3 + [1] * 9, [1] * 3 + [0] * 5 + [2] * 4),
        ([0] * 3 + [1] * 9, [1] * 3 + [0] * 5 + [3] * 4),
        ([0] * 3 + [2] * 9, [1] * 3 + [0] * 5 + [1] * 4),
    ]
    assigned = np.array(runs).swapaxes(1, 2)[None]
    xy_deg = np.zeros((*assigned.shape, 2))
    beliefs = Beliefs(np.arange(12) / 10, xy_deg, xy_deg[..., 0], assigned)
    chosen = np.array([[[2, 1], [2, 3], [2, 1]]])
    tracking = Tracking(chosen, np.arange(4) < 2, MODELS[DEFAULT], 0, beliefs)
    _, lost_s, lost_to = holding_of(tracking, np.arange(4) % 2)
    np.testing.assert_allclose(lost_s[0, :, 0], [0.75, 0.75, 0.25])
    assert lost_to[0, :, 0].tolist() == [2, NOTHING, 2]


def test_close_passes_have_their_time_distance_and_relative_speed():
    passes = close_passes(crossing())
    assert (passes.other.tolist(), TIME_S[passes.frame].tolist()) == ([1, 2], [1, 3])
    np.testing.assert_allclose([passes.distance_deg, passes.relative_speed_deg_s], [[0.5, 1], [10, 5]], 1e-4)


def test_every_pass_is_found_however_many_and_at_both_ends():
    time_s = np.arange(1501) / 10
    xy_deg = np.zeros((len(time_s), 2, 2))
    xy_deg[:, 1, 0] = 6 - 5 * np.cos(2 * np.pi * time_s)
    passes = close_passes(Scene("swing", time_s, xy_deg, np.array([True, False]), ("a", "b"), {"load": 1}))
    np.testing.assert_allclose(time_s[passes.frame], np.arange(151))
    np.testing.assert_allclose(passes.after_s - passes.before_s, [0.2, *[0.4] * 149, 0.2])


def test_the_backward_pass_equals_the_sum_over_every_path():
    rng, moments, drop = np.random.default_rng(0), 4, np.float32(0.1)
    own, ending, free = (rng.random(shape, np.float32) for shape in ((moments, 3, 1), (3, 1), (2, 1)))
    swap = rng.random((moments, 2, 2), np.float32) * np.float32([[0, 0.5], [0.5, 0]])
    step = np.zeros((moments, 3, 3))
    step[:, :2, :2], step[:, :2, 2] = swap * free.T, drop
    step += np.eye(3) * (1 - step.sum(axis=2, keepdims=True))
    expected = np.zeros(3)
    for path in itertools.product(range(3), repeat=moments):
        terms = [own[m, path[m - 1], 0] * step[m, path[m - 1], path[m]] for m in range(1, moments)]
        expected[path[0]] += np.prod(terms) * ending[path[-1], 0]
    evidence, factors = own.copy(), np.empty((moments, 1), np.float32)
    _look_back(evidence, ending.copy(), free, swap, drop, factors)
    np.testing.assert_allclose(evidence[0, :, 0] * factors[1:].prod(), expected, 1e-5)


def test_the_likeliest_moment_is_one_at_which_a_loss_could_happen():
    joint = np.zeros((2, 10, 3))
    joint[0, 1, 0], joint[0, 8, 1], joint[1, :, 2] = 0.4, 0.6, 7
    expected = [[8.5, 5], [1.25, 1], [8 + 5 / 6, 9], [1, 0], [1, NOTHING], [0.6, np.nan]]
    np.testing.assert_allclose(verdicts(joint, np.arange(11.0)), expected, atol=1e-6)


@pytest.mark.parametrize("model", [DEFAULT, "srivastava"], ids=["beliefs", "no beliefs"])
def test_the_click_points_to_the_pass_with_that_object(by_hand, model):
    section, tables = section_of(by_hand, model=model)
    losses, encounters = tables["losses"], tables["encounters"]
    assert losses["trial"].tolist() == by_hand.trials["trial"][1:].tolist()
    assert losses["taken_for"].fillna("").tolist() == ["b", "c", ""]
    assert losses["time_s"][:2].tolist() == pytest.approx([1, 3], abs=0.2)
    assert losses["eccentricity_deg"][0] == pytest.approx(6, abs=0.1)
    assert losses["time_s_high"][2] - losses["time_s_low"][2] > 2
    assert encounters["eccentricity_deg"].tolist() == [6, round(np.hypot(10, 6), 2)] * 4
    assert encounters["eccentricity_before_deg"][0] == 6.5
    believes = model == DEFAULT
    assert ("model_swap_chance" in encounters, "model" in losses["inferred_from"][0]) == (believes, believes)
    assert ("does not say what it follows" in section.findings[0].detail) != believes


def test_the_chance_of_a_swap_is_the_models_own(by_hand):
    far = [replace(gaze, xy_deg=gaze.xy_deg * (1, 3)) for gaze in by_hand.gaze]
    evidence = gather(replace(by_hand, gaze=far), model="paper", runs=800, gazes=["own"])
    chance = losses_section(evidence)[0].parts[-1].frame
    ends_on_b = evidence.own.selection_probability[0][1]
    assert 0.1 < ends_on_b < 0.9
    assert chance["model_swap_chance"][0] == pytest.approx(ends_on_b, abs=0.08)


def test_encounters_know_nothing_of_the_answers(by_hand):
    turned = replace(by_hand, selected=by_hand.selected[::-1])
    pd.testing.assert_frame_equal(section_of(turned)[1]["encounters"], section_of(by_hand)[1]["encounters"])


def test_without_gaze_no_table_or_figure_speaks_of_it(by_hand):
    cohort = replace(by_hand.subset(np.tile(np.arange(4), 8)), policy="centre")
    section, tables = section_of(cohort)
    [objects] = [part for part in objects_section(gather(cohort, runs=2)).parts if part.name == "objects"]
    names = [*tables["losses"], *tables["encounters"], *objects.frame]
    assert not [name for name in names if "gaze" in name or "eccentricity" in name or "dwell" in name]
    assert not any(isinstance(part, Plot) for part in section.parts)
    assert len(tables["losses"]) == 24


def test_a_score_names_a_missed_target_only_if_it_is_zero(cohort):
    scores_only = replace(cohort, selected=[None] * len(cohort.trials))
    missed = [answers.missed.sum() for answers in answers_of(scores_only)]
    assert missed == (cohort.trials["load"] * (cohort.trials["accuracy"] == 0)).tolist()
    section, tables = section_of(scores_only.subset(cohort.trials["accuracy"] > 0))
    assert list(tables) == ["encounters"]
    assert section.opening == [
        Omission("The moments of losses", "The data do not say which targets were missed.")
    ]


def test_a_probe_names_a_missed_target_only_if_it_was_on_one(by_hand):
    trials = by_hand.trials.assign(response_kind="probe_one", probed=list("aabb"), accuracy=[1.0, 0, 0, 1])
    section, tables = section_of(replace(by_hand, trials=trials, selected=[None] * 4))
    assert tables["losses"][["trial", "target"]].to_numpy().tolist() == [[trials["trial"][1], "a"]]
    assert "On 1 other trial with an error" in section.findings[0].answer
    assert "look like swaps" not in section.findings[0].answer


def test_objects_have_their_eccentricity_spacing_and_dwell_time(by_hand):
    on_d = [
        replace(gaze, xy_deg=np.float32(np.outer(TIME_S < 1, [0, 12]) - [0, 0.5])) for gaze in by_hand.gaze
    ]
    parts = objects_section(gather(replace(by_hand, gaze=on_d), runs=2)).parts
    d, xy_deg = parts[-1].frame.iloc[3], crossing().xy_deg
    spacing_deg = np.linalg.norm(xy_deg[:, :3] - xy_deg[:, 3:], axis=2).min(axis=1).mean()
    measures = d[["dwell_s", "mean_eccentricity_deg", "mean_spacing_deg"]].tolist()
    assert measures == pytest.approx([1, 0.25 * 0.5 + 0.75 * 12.5, spacing_deg], abs=0.05)


def test_gaze_around_a_loss_is_its_distance_from_the_target_and_from_its_rival(by_hand):
    _, tables = section_of(by_hand.subset([1] * 20))
    around = tables["gaze_around_losses"].set_index(["objects", "lag_s"])["distance_deg"]
    later_deg = 5 * (tables["losses"]["time_s"][0] + 2)
    assert around["The missed target", 2] == pytest.approx(np.hypot(later_deg - 5, 6), abs=0.15)
    assert around["The object taken for it", 2] == pytest.approx(np.hypot(later_deg - 5, 5.5), abs=0.15)
    assert around.index.get_level_values("lag_s").min() == pytest.approx(-1, abs=0.25)


def test_a_broken_scene_has_neither_passes_nor_losses(by_hand):
    assert section_of(by_hand.without_gaze([True] * 4, BROKEN_SCENE))[1] == {}


def test_intervals_hold_the_planted_moments_and_beat_the_closest_pass():
    design = {"load": [3, 4], "speed_deg_s": 8, "duration_s": 5, "scenes_per_condition": 20}
    model = MODELS[DEFAULT]
    cohort, truth = validate_losses.planted(Study(design=design), model, 14)
    scores = validate_losses.scores(cohort, truth, validate_losses.inferred(cohort, model, 100))
    assert scores["Held"] == pytest.approx(0.8, abs=0.02 + 3 * np.sqrt(0.16 / scores["Losses"]))
    assert scores["Width (s)"] < scores["By the closest pass (s)"]


@pytest.mark.parametrize(("differences", "trusted"), [("gaze", True), ("lapses", False)])
def test_fixations_count_only_where_they_follow_what_people_hold(differences, trusted):
    design = {"load": 3, "speed_deg_s": 10, "duration_s": 6, "scenes_per_condition": 30}
    cohort, _ = validate_losses.planted(Study(design=design), MODELS["serial"], 8, differences)
    assert (validate_losses.inferred(cohort, MODELS["serial"], 16).fit.trust > 0) == trusted


def test_on_rings_every_miss_has_a_moment_and_no_swap_is_to_another_ring():
    model = MODELS["serial"]
    cohort, truth = validate_losses.planted(on_rings([2.5, 4, 5.5], load=2, speed_rev_s=1.2), model, 4)
    losses = validate_losses.inferred(cohort, model, 16).losses.merge(truth)
    assert np.isfinite(losses["true_s"]).all()
    for row, target, other in losses.query("taken_for >= 0")[["row", "target", "taken_for"]].to_numpy():
        territory = cohort.scenes[cohort.trials["scene"][row]].territory
        assert territory[other] == territory[target]


def test_drops_are_not_taken_for_swaps_where_a_guess_is_often_right():
    design = {"load": 1, "nontargets": 2, "speed_deg_s": 4, "duration_s": 6, "scenes_per_condition": 100}
    model = MODELS["serial"]
    cohort, truth = validate_losses.planted(Study(design=design), model, 10, "lapses")
    scores = validate_losses.scores(cohort, truth, validate_losses.inferred(cohort, model, 16))
    assert scores["Swaps"] < 0.05
    assert scores["Inferred swaps"] < 1 / 3
    assert scores["Held"] == pytest.approx(0.8, abs=3 * np.sqrt(0.16 / scores["Losses"]))


@pytest.mark.parametrize("misses", [1, 2, 3])
def test_the_clicks_favour_a_drop_as_much_as_a_swap_to_any_nontarget(misses):
    objects = np.arange(8)
    scene = SimpleNamespace(is_target=objects < 4, territory=np.zeros(8, int))
    missed = objects[None] < misses
    answers = Answers(missed, scene.is_target & ~missed, missed[:, ::-1])
    case = SimpleNamespace(
        showings=SimpleNamespace(scene=scene), answers=answers, losses=([0], np.array([0]))
    )
    [endings] = _endings(case)
    assert endings[-1] == endings[4:8].mean() == misses / 4


def on_rings(radii_deg, **design):
    orbits = {"radii_deg": radii_deg, "objects_each": 2}
    design |= {"motion": "orbit", "orbits": orbits, "duration_s": 4, "scenes_per_condition": 30}
    return Study(design=design, procedure={"blocks": 1})
