"""Gazes to hold a person's own against, and the model's results under all of them on the same noise."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from analysis.cohorts.cohort import Cohort
from analysis.running.processes import Meanwhile
from analysis.simulation import Gaze, Simulation, simulate_each
from model.interface import Model
from model.policies import POLICIES
from model.stimulus import FloatArray, Stimulus

EARLY_SHARE = 0.25
REARRANGED = ("other_scene", "reversed", "shifted")
"""Controls that are costly, as they differ on every trial, and that no conclusion rests on."""
FULL_RUNS_TRIALS = 800
_RUNS_STEP = 16  # The disc models do this many at once.
_FEW_RUNS_STEP = 4  # The occlusion model takes this many levels of noise in turn.

GAZES = {
    "own": "Own gaze",
    "other_person": "Other people's, same scene",
    "other_scene": "Own, from another scene",
    "reversed": "Own, reversed in time",
    "shifted": "Own, shifted by half a trial",
    "early": "Own, first quarter only",
    "crowding": "Crowding-weighted centroid",
    "centroid": "Target centroid",
    "centre": "Screen centre",
}
"""Other people's gaze needs no simulation of its own: it is their `own`."""


@dataclass(frozen=True, slots=True)
class _Spliced:
    """Two stretches of gaze, joined only when they are used. Copies would outweigh the whole cohort."""

    first: FloatArray
    second: FloatArray

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> FloatArray:
        return np.concatenate([self.first, self.second], dtype=dtype)


@dataclass(frozen=True, slots=True)
class _ByRule:
    """A policy's gaze, worked out only when and where it is used."""

    rule: str
    stimulus: Stimulus

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> FloatArray:
        return POLICIES[self.rule](self.stimulus).astype(np.float32)


def control_gazes(cohort: Cohort) -> dict[str, list[Gaze]]:
    """Own gaze and each control, row for row with the trials."""
    own = [gaze.xy_deg if gaze else None for gaze in cohort.gaze]
    gazes: dict[str, list[Gaze]] = {name: [None] * len(own) for name in GAZES if name != "other_person"}
    gazes["own"], gazes["other_scene"] = [*own], _from_another_scene(cohort, own)
    for name, rows in cohort.rows_by_scene().items():
        scene = cohort.scenes[name]
        stimulus = Stimulus(scene.time_s, scene.xy_deg, scene.of_interest)
        rules: dict[str, Gaze] = {rule: _ByRule(rule, stimulus) for rule in POLICIES if rule in GAZES}
        rules["centroid"] = centroid_deg = np.asarray(rules["centroid"])
        early, half = int(len(scene.time_s) * EARLY_SHARE), len(scene.time_s) // 2
        for row in rows.tolist():
            if (gaze := own[row]) is None:
                continue
            gazes["reversed"][row] = gaze[::-1]
            gazes["shifted"][row] = _Spliced(gaze[-half:], gaze[:-half])
            # From here on everyone looks alike, so that only early gaze tells people apart.
            gazes["early"][row] = _Spliced(gaze[:early], centroid_deg[early:])
            for rule, path_deg in rules.items():
                gazes[rule][row] = path_deg
    return gazes


def simulate_controls(
    cohort: Cohort,
    *,
    model: Model,
    runs: int,
    seed: int = 0,
    scheduler: str | None = None,
    only: Collection[str] = GAZES,
    meanwhile: Meanwhile = None,
) -> dict[str, Simulation]:
    """A simulation for each of `control_gazes`. Those of equal runs share one draw of noise."""
    simulate = partial(
        simulate_each, cohort, model=model, seed=seed, scheduler=scheduler, meanwhile=meanwhile
    )
    if cohort.policy:  # Nobody's gaze needs no controls.
        return {"own": simulate(None, [runs])[0]}
    gazes = {name: rows for name, rows in control_gazes(cohort).items() if name in only}
    counts = [rearranged_runs(runs, len(cohort.trials)) if name in REARRANGED else runs for name in gazes]
    return dict(zip(gazes, simulate(list(gazes.values()), counts), strict=True))


def rearranged_runs(runs: int, trials: int) -> int:
    """Runs for each trial with a `REARRANGED` gaze. Only its mean is used, so more trials need fewer.

    >>> [rearranged_runs(100, trials) for trials in (600, 2000, 6000)]
    [100, 48, 16]
    >>> [rearranged_runs(8, trials) for trials in (600, 2000, 6000)]
    [8, 4, 4]
    """
    step = _RUNS_STEP if runs > _RUNS_STEP else _FEW_RUNS_STEP
    return min(runs, step * math.ceil(runs * FULL_RUNS_TRIALS / trials / step))


def _from_another_scene(cohort: Cohort, own: list[FloatArray | None]) -> list[Gaze]:
    """The gaze of the person's next trial on a different scene under the same rules, stretched to fit."""
    scenes, borrowed = cohort.trials["scene"].tolist(), list[Gaze]([None] * len(own))
    for rows in cohort.trials.groupby(["participant", cohort.viewing_rules]).indices.values():
        usable = [(row, gaze) for row in rows if (gaze := own[row]) is not None]
        for position, (row, gaze) in enumerate(usable):
            for step in range(1, len(usable)):
                other, other_gaze = usable[(position + step) % len(usable)]
                if scenes[other] != scenes[row]:
                    if len(other_gaze) != len(gaze):
                        frames = np.linspace(0, len(other_gaze) - 1, len(gaze))
                        other_gaze = other_gaze[frames.round().astype(int)]
                    borrowed[row] = other_gaze
                    break
    return borrowed
