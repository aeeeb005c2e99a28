"""How well the moments of losses are recovered: python -m scripts.validate_losses

Simulated people's true moments are known. Real people's are not, so there it says only what is inferred.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.cohorts.cohort import Cohort
from analysis.losses.causes import FROM_MODEL
from analysis.losses.holding import NOTHING, holding_of
from analysis.losses.inference import Inference, infer_losses
from analysis.losses.runs import showings_of
from analysis.losses.verdicts import LEVEL
from analysis.sources import load_cohort
from analysis.statistics.controls import rearranged_runs
from analysis.synthesis import synthetic_cohort
from calibration.frames import FrameGaze
from experiment.study.model_input import stimuli_for
from experiment.study.schema import Study, load_study
from model.interface import Model
from model.observers import Differences, draw_observers, perform
from model.registry import DEFAULT, MODELS, track
from scripts.real_sets import REAL
from scripts.validate_discs import markdown
from stimuli.progress import quiet


def planted(
    study: Study, maker: Model, people: int, differences: Differences = "gaze", seed: int = 1
) -> tuple[Cohort, pd.DataFrame]:
    """People who mark all targets, and for each `row` and `target` its `true_s` and `true_to`."""
    observers = draw_observers(people, differences, seed)
    alone = synthetic_cohort(study, observers[:1], model=maker)
    cohort = alone.subset(np.tile(alone.trials.index, people))
    person = np.repeat(np.arange(people), len(alone.trials))
    stimuli = stimuli_for(cohort.scenes, cohort.trial_set, maker, study.display)
    gazes, clicks, accuracy, truths = [], [], [], []
    for row, scene in enumerate(cohort.trials["scene"]):
        stimulus = stimuli[scene]
        [done] = perform(stimulus, [observers[person[row]]], maker, [(seed, row)])
        gazes.append(FrameGaze(done.gaze_deg.astype(np.float32), np.zeros(len(done.gaze_deg), bool)))
        clicks.append(tuple(done.selected.tolist()))
        accuracy.append(stimulus.is_target[done.selected].mean())
        model, gaze_deg, own_seed, lapse_s = done.origin
        run = track(stimulus, gaze_deg, model, runs=1, seed=own_seed, beliefs=True)
        _, lost_s, lost_to = (each[0, 0] for each in holding_of(run, stimulus.territory))
        for target, time_s, to in zip(stimulus.targets, lost_s, lost_to, strict=True):
            truths.append((row, target, *((time_s, to) if time_s < lapse_s else (lapse_s, NOTHING))))
    trials = cohort.trials.assign(participant=person.astype(str), accuracy=accuracy)
    truth = pd.DataFrame(truths, columns=["row", "target", "true_s", "true_to"])
    return replace(cohort, trials=trials, gaze=list(gazes), selected=list(clicks)), truth


def inferred(cohort: Cohort, model: Model, runs: int) -> Inference:
    return infer_losses(cohort, showings_of(cohort, model, runs, 0, None))


def scores(cohort: Cohort, truth: pd.DataFrame, inference: Inference) -> dict[str, float]:
    """The closest pass is that with a wrongly clicked object. Its interval is as wide as the truth needs."""
    losses = inference.losses.merge(truth)
    closest_s, duration_s = np.empty((2, len(losses)))
    for index, (row, target) in enumerate(zip(losses["row"], losses["target"], strict=True)):
        scene = cohort.scenes[cohort.trials["scene"][row]]
        wrong = [click for click in cohort.selected[row] or () if not scene.is_target[click]]
        rivals = scene.xy_deg[:, wrong or ~scene.is_target]
        distance_deg = np.linalg.norm(rivals - scene.xy_deg[:, [target]], axis=2).min(axis=1)
        closest_s[index], duration_s[index] = scene.time_s[[distance_deg.argmin(), -1]]
    half_s = np.quantile(np.abs(closest_s - losses["true_s"]), LEVEL)
    return {
        "Losses": len(losses),
        "Held": losses["true_s"].between(losses["time_s_low"], losses["time_s_high"]).mean(),
        "Width (s)": (losses["time_s_high"] - losses["time_s_low"]).mean(),
        "By the closest pass (s)": np.mean(
            np.minimum(closest_s + half_s, duration_s) - np.maximum(closest_s - half_s, 0)
        ),
        "Median error (s)": (losses["time_s"] - losses["true_s"]).abs().median(),
        "Right object, or drop": (losses["taken_for"] == losses["true_to"]).mean(),
        "Swaps": (losses["true_to"] != NOTHING).mean(),
        "Inferred swaps": losses["swap_chance"].mean(),
    }


def with_clicks_hidden(cohort: Cohort, model: Model) -> dict[str, float]:
    """Say only whether one target of each trial was found, and see if its `taken_for` had been clicked."""
    rng, scenes = np.random.default_rng(0), [cohort.scenes[name] for name in cohort.trials["scene"]]
    probed = [rng.choice(np.flatnonzero(scene.is_target)) for scene in scenes]
    clicks = [selected or () for selected in cohort.selected]
    trials = cohort.trials.assign(
        response_kind="probe_one",
        probed=[scene.object_ids[index] for scene, index in zip(scenes, probed, strict=True)],
        accuracy=[float(index in own) for index, own in zip(probed, clicks, strict=True)],
    )
    hidden = replace(cohort, trials=trials, selected=[None] * len(trials))
    losses, hits = inferred(hidden, model, rearranged_runs(100, len(trials))).losses, []
    for row, target, taken_for in losses[["row", "target", "taken_for"]].to_numpy():
        scene = scenes[row]
        if taken_for != NOTHING and not scene.is_target[taken_for]:
            others = np.flatnonzero(~scene.is_target)
            nearest_deg = np.linalg.norm(scene.xy_deg[:, others] - scene.xy_deg[:, [target]], axis=2).min(0)
            clicked = np.isin(others, clicks[row])
            hits.append((taken_for in clicks[row], clicked[nearest_deg.argmin()], clicked.mean()))
    shares = zip(("Inferred", "By the closest pass", "By chance"), np.mean(hits, axis=0), strict=True)
    return {"Swaps": len(hits), **dict(shares)}


def main(people: int, name: str) -> None:
    study, rows = load_study("discs"), []
    default, other, silent = MODELS[name], MODELS["paper"], MODELS["srivastava"]
    trials: dict[tuple[Model, Differences], list[tuple[Model, int]]] = {
        (default, "gaze"): [(default, 100), (default, 16), (other, 100), (silent, 100)],
        (default, "both"): [(default, 100)],
        (default, "lapses"): [(default, 100)],
        (other, "gaze"): [(other, 100), (default, 100)],
    }
    for (maker, differences), readers in trials.items():
        cohort, truth = planted(study, maker, people, differences)
        for model, runs in readers:
            names = {"Made by": maker.name, "Differences": differences, "Read by": model.name, "Runs": runs}
            rows.append(names | scores(cohort, truth, inferred(cohort, model, runs)))
    print(markdown(pd.DataFrame(rows).round(2).astype(str)))
    if (folder := REAL / "structure").is_dir():
        cohort = load_cohort(folder)
        losses, fit = inferred(cohort, default, rearranged_runs(100, len(cohort.trials)))
        width_s = losses["time_s_high"] - losses["time_s_low"]
        print(
            f"\nstructure: {len(losses)} losses. Intervals average {width_s.mean():.1f} s, swaps are "
            f"{losses['swap_chance'].mean():.0%}, and the model's runs explain {fit.shares @ FROM_MODEL:.0%}."
        )
        print("With the clicks hidden, the share of named objects that had been clicked:")
        print(markdown(pd.DataFrame([with_clicks_hidden(cohort, default)]).round(2).astype(str)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=10)
    parser.add_argument("--model", dest="name", choices=MODELS, default=DEFAULT)
    with quiet():
        main(**vars(parser.parse_args()))
