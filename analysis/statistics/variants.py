"""The occlusion model's three variants and its grid of slopes, held against people over the conditions."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.cohorts.cohort import Cohort
from analysis.errors import NotComputable
from analysis.running.cache import Arrays
from analysis.running.parallel import run_parts
from analysis.simulation import scene_seed
from analysis.statistics.estimates import MIN_POINTS, correlation, holm, t_test
from analysis.statistics.frames import paired
from analysis.statistics.link import MIN_PARTICIPANTS
from calibration.arrays import FloatArray
from experiment.record.ids import seed_of
from experiment.study.model_input import stimuli_for
from experiment.study.responses import Response, right_answers
from model.occlusion.parameters import OcclusionModel
from model.occlusion.tracker import PAPER_SLOPES, track_slopes
from model.stimulus import Mask, Stimulus

_Shown = tuple[FloatArray, Mask | None, Response]

VARIANTS = ("base", "constant", "fixation")
GAZES_PER_SCENE = 9
"""The grid needs only each condition's mean, so it takes as many people's gaze as the paper had."""


def condition_agreement(trials: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """r and RMSE between people and each column of model accuracies, over the conditions' means."""
    means = paired(trials).groupby("condition")[["accuracy", *columns]].mean()
    table = pd.DataFrame(
        correlation(means["accuracy"], means[column])
        | {"rmse": ((means["accuracy"] - means[column]) ** 2).mean() ** 0.5}
        for column in columns
    )
    if table["r"].isna().all():
        raise NotComputable(f"This takes at least {MIN_POINTS} conditions that differ in accuracy.")
    return table


def participant_agreement(trials: pd.DataFrame, variants: Sequence[str]) -> pd.DataFrame:
    """Each participant's r with each variant, over their conditions (Peters et al. 2024, section 4.3)."""
    means = paired(trials).groupby(["participant", "condition"])[["accuracy", *variants]].mean()
    rows = [
        {"participant": name} | {each: correlation(own["accuracy"], own[each])["r"] for each in variants}
        for name, own in means.groupby("participant")
    ]
    table = pd.DataFrame(rows).dropna(axis=1, how="all").dropna()
    if len(table) < MIN_PARTICIPANTS or table.shape[1] < 3:
        raise NotComputable(
            f"This takes {MIN_PARTICIPANTS} participants with gaze, whose accuracy and two models' differ "
            f"over at least {MIN_POINTS} conditions."
        )
    return table


def variant_tests(agreement: pd.DataFrame) -> pd.DataFrame:
    """A paired t test of `participant_agreement` for each pair of variants."""
    rows = []
    for first, second in itertools.combinations(agreement.columns.drop("participant"), 2):
        gain, freedom = agreement[second] - agreement[first], len(agreement) - 1
        low, high, p = t_test(gain.mean(), gain.sem(), freedom)
        rows.append(
            {"variant": second, "compared_with": first, "difference": gain.mean()}
            | {"difference_low": low, "difference_high": high}
            | {"t": gain.mean() / (gain.sem() or np.nan), "df": freedom, "p": p}
        )
    table = pd.DataFrame(rows)
    return table.assign(p_holm=holm(table["p"]))


def slope_grid(
    cohort: Cohort,
    trials: pd.DataFrame,
    model: OcclusionModel,
    *,
    runs: int,
    seed: int = 0,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """`condition_agreement` at each of the paper's pairs of slopes. (0, 0) is the constant variant.

    In each condition, each scene is run `runs` times with each of `GAZES_PER_SCENE` gazes, which repeat if
    there are fewer.
    """
    both = paired(trials)
    # Chosen by a hash, so that one more participant changes the choice for few scenes.
    order = both["participant"].str.cat([both["trial"], both["scene"]], sep=" ").map(seed_of).sort_values()
    keys, masks, questions = ["scene", "condition"], cohort.masks(), cohort.questions()
    rows = both.loc[order.index].groupby(keys).head(GAZES_PER_SCENE).groupby(keys).groups
    stimuli = stimuli_for(
        {name: cohort.scenes[name] for name, _ in rows}, cohort.trial_set, model, cohort.study.display
    )
    parts = [
        (
            stimuli[name],
            [(gaze.xy_deg, masks[row], questions[row]) for row in chosen if (gaze := cohort.gaze[row])],
            scene_seed(seed, name),
        )
        for (name, _), chosen in rows.items()
    ]
    results = run_parts(functools.partial(_scene_slopes, model, runs), parts, "Grid of slopes", scheduler)
    index = pd.MultiIndex.from_tuples(list(rows))
    of_scene = pd.DataFrame([result["accuracy"] for result in results], index).add_prefix("slopes_")
    table = condition_agreement(both.join(of_scene, on=keys), list(of_scene))
    return pd.DataFrame(PAPER_SLOPES, columns=["position_slope_per_deg", "appearance_slope_per_deg"]).join(
        table
    )


def _scene_slopes(
    model: OcclusionModel, runs: int, part: tuple[Stimulus, list[_Shown], tuple[int, int]]
) -> Arrays:
    stimulus, shown, seed = part
    accuracy = []
    # A mean over conditions gains more from fresh noise for each gaze than from more runs on shared noise.
    for turn in range(GAZES_PER_SCENE):
        gaze, mask, question = shown[turn % len(shown)]
        seen = replace(stimulus, mask=mask) if mask else stimulus
        trackings = track_slopes(seen, gaze, model, runs=runs, seed=(*seed, turn), threads=1)
        right = [right_answers([question], tracking).mean() for tracking in trackings]
        accuracy.append(np.divide(right, question.asked(len(stimulus.targets))))
    return {"accuracy": np.mean(accuracy, axis=0)}
