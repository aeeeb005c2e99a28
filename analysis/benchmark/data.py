"""Score models on a folder of people's data, beside baselines that need no model."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.benchmark.entrants import Entrant
from analysis.benchmark.scores import (
    Calibration,
    calibration,
    condition_means,
    noise_variance,
    others_mean,
    with_lab_shift,
)
from analysis.errors import AnalysisError
from analysis.fitting.baselines import scores
from analysis.fitting.cells import read_cells
from analysis.simulation import scene_seed, simulate
from analysis.sources import load_cohort, load_scenes
from analysis.statistics.quality import exclusions
from analysis.writing.tables import marked
from experiment.study.columns import IDS
from experiment.study.model_input import stimuli_for
from model.interface import Model
from model.policies import OWN, POLICIES, STAND_IN
from model.registry import track
from model.stimulus import FloatArray
from stimuli.reading.parsing import find_table
from stimuli.reading.text import count
from stimuli.scene import Scene

QUICK_RUNS, LEAST_RUNS = 320, 32
"""With 32, Monte Carlo error alone adds up to 0.008 to a Brier score."""
_COLUMNS = (
    *("data", "predictor", "by", "score", "error", "error_with_shift", "shift", "mean_error", "slope"),
    *("calibration_gap", "calibration", "r_scenes", "r_people", "fitted_to", "note"),
)


@dataclass(frozen=True, eq=False)
class People:
    """A row for each trial or, where only means are known, for each condition."""

    name: str
    table: pd.DataFrame
    """`accuracy`, with `person`, `condition` and `item`: the scene, its condition and its question."""
    factors: pd.DataFrame
    predict: Callable[[Model, int, int], FloatArray]
    """From a model, the runs and the seed."""
    basis: str
    """What the rows are, and where the models look."""
    has_trial_set: bool
    has_pictures: bool = False
    label: str = ""
    from_sessions: bool = False

    @property
    def score_name(self) -> str:
        """With one answer a trial, the mean squared error is the Brier score."""
        return "Brier" if self.table["accuracy"].isin([0, 1]).all() else "RMSE"

    def error(self, predicted: FloatArray) -> float:
        return self.score_of(float(np.mean((predicted - self.table["accuracy"]) ** 2)))

    def score_of(self, mean_square: float) -> float:
        return mean_square if self.score_name == "Brier" else mean_square**0.5


@dataclass(frozen=True, eq=False)
class Scored:
    people: People
    table: pd.DataFrame
    """A row for each baseline, and two for each model."""
    calibrations: dict[str, Calibration]
    """By model, as it was shipped."""


def open_people(folder: Path, policy: str | None = None) -> People:
    """A data folder, plain tables, or a table `cells` of means beside trajectories of their kind."""
    cells = folder.is_dir() and not find_table(folder, "trials") and find_table(folder, "cells")
    return _means(folder, cells, policy) if cells else _trials(folder, policy)


def open_each(folders: Sequence[Path], policy: str | None) -> Iterator[People]:
    """Folders that have the same name are told apart by their paths."""
    names = [folder.resolve().name for folder in folders]
    for folder, name in zip(folders, names, strict=True):
        people = open_people(folder, policy)
        yield replace(people, name=folder.as_posix()) if names.count(name) > 1 else people


def score_models(people: People, entrants: Sequence[Entrant], seed: int = 0) -> Scored:
    accuracy, condition = people.table["accuracy"], people.table["condition"]
    rows, calibrations = _baselines(people), {}
    for each in entrants:
        name, model = each.name, each.model if people.has_pictures else each.model.for_identical_objects
        facts = {
            "predictor": name,
            "fitted_to": each.has_seen(people.name, people.table, from_sessions=people.from_sessions),
        }
        if model.needs_trial_set and not people.has_trial_set:
            rows.append(
                facts | {"note": "Not run: it needs the arena and sizes, which only a trial set has."}
            )
            continue
        predicted = people.predict(
            model, QUICK_RUNS if model.is_quick else max(model.default_runs, LEAST_RUNS), seed
        )
        calibrations[name] = calibration(predicted, accuracy)
        rows.append(facts | {"by": "trial"} | _scores(people, predicted))
        if 1 < condition.nunique() < len(condition):
            averaged = pd.Series(predicted).groupby(condition).transform("mean").to_numpy()
            rows.append(facts | {"by": "condition"} | _scores(people, averaged))
    table = pd.DataFrame(rows).assign(data=people.name, score=people.score_name).reindex(columns=_COLUMNS)
    return Scored(people, table, calibrations)


def scores_table(scored: Sequence[Scored]) -> pd.DataFrame:
    return pd.concat(marked(each.table, each.people.label) for each in scored)


def summary(scored: Scored) -> str:
    """A line for the set and its baselines, and one for each model."""
    table, people = scored.table, scored.people
    is_model = table["fitted_to"].notna()
    baselines = ", ".join(f"{row.predictor} {row.error:.3f}" for row in table[~is_model].itertuples())
    lines = [f"{people.name} ({people.score_name}): {baselines}. {people.label}".strip()]
    for row in table[is_model & (table["by"] != "condition")].itertuples():
        found = f"{row.error:.3f} as shipped, {row.error_with_shift:.3f} with the lab's number; "
        found += f"{row.calibration}."
        seen = " It was fitted to these data." * bool(row.fitted_to)
        lines.append(f"  {row.predictor}: {found + seen if row.by == 'trial' else row.note}")
    return "\n".join(lines)


def _baselines(people: People) -> list[dict[str, object]]:
    accuracy, person, condition, item = (
        people.table[name] for name in ("accuracy", "person", "condition", "item")
    )
    rows: list[dict[str, object]] = [
        {"predictor": "constant", "error": people.error(others_mean(accuracy, person))}
    ]
    if condition.nunique() < len(condition):
        means = condition_means(accuracy, person, people.factors)
        by_item = item.duplicated(keep=False).mean() > 0.5
        noise = noise_variance(accuracy, person, item if by_item else condition)
        note = f"From trials that share a {'scene and question' if by_item else 'condition'}."
        rows += [
            {"predictor": "condition means", "error": people.error(means)},
            {"predictor": "ceiling", "error": people.score_of(noise), "note": note},
        ]
    return rows


def _scores(people: People, predicted: FloatArray) -> dict[str, object]:
    shifted, shift = with_lab_shift(predicted, people.table["accuracy"], people.table["person"])
    found, calibrated = scores(people.table, predicted), calibration(predicted, people.table["accuracy"])
    return {
        "error": people.error(predicted),
        "error_with_shift": people.error(shifted),
        "shift": shift,
        "mean_error": found["bias"],
        "slope": calibrated.slope,
        "calibration_gap": calibrated.gap,
        "calibration": calibrated.verdict,
        "r_scenes": found["r_scenes"],
        "r_people": found["r_people"],
    }


def _trials(folder: Path, policy: str | None) -> People:
    whole = load_cohort(folder, quality=False, policy=policy)
    whole.show_notices()
    usable = whole.trials["accuracy"].notna() & np.array([gaze is not None for gaze in whole.gaze])
    kept, _ = exclusions(whole.trials, whole.study.exclusion, whole.layout)
    if whole.trials["participant"][usable & kept].nunique() < 2:
        raise AnalysisError(
            f"{folder}: fewer than two people have trials with an answer and usable gaze that are not "
            "excluded. Each is predicted from the others, so add people, or give --policy if it is gaze "
            "that is missing."
        )
    if left_out := (usable & ~kept).sum():
        print(f"{folder}: the study's exclusion rules leave out {count(left_out, 'trial')}.", file=sys.stderr)
    cohort = whole.subset(usable & kept)
    trials = cohort.trials
    factors = [name for name in cohort.factors if name not in cohort.layout.groups] or cohort.factors
    table = trials[["accuracy", *IDS]].assign(
        person=trials["participant"],
        condition=trials.groupby(factors, dropna=False).ngroup(),
        item=trials.groupby(
            [*trials.filter(["scene", "response_kind", "probed"]), *factors], dropna=False
        ).ngroup(),
    )
    basis = (
        f"{count(len(trials), 'trial')} of {count(trials['participant'].nunique(), 'participant')}, in "
        f"{count(table['condition'].nunique(), 'condition')} of {', '.join(factors)}. "
        + (_looking(policy) if cohort.free_to_look.any() else f"Models are given {cohort.gaze_name}.")
    )
    return People(
        folder.resolve().name,
        table,
        trials[factors],
        lambda model, runs, seed: simulate(cohort, model=model, runs=runs, seed=seed).accuracy,
        basis,
        has_trial_set=cohort.trial_set is not None,
        has_pictures=any(scene.pictures for scene in cohort.scenes.values()),
        label=cohort.label,
        from_sessions=bool(cohort.protocols),
    )


def _looking(policy: str | None) -> str:
    if policy in POLICIES:
        return f"Models are given the {policy} policy."
    return f"In free viewing, models that can look for themselves do, and others follow the {STAND_IN}."


def cells_of_scenes(cells: pd.DataFrame, scenes: Mapping[str, Scene]) -> dict[str, int]:
    """By scene: the row with its load and the nearest speed. A scene whose load no row has is left out.

    So is one that states another speed than its row's, if there are scenes that state the row's.
    """
    rows = {}
    for name, scene in scenes.items():
        step_deg = np.linalg.norm(np.diff(scene.xy_deg, axis=0), axis=-1).mean()
        if len(alike := cells["speed_deg_s"][cells["load"] == scene.load]):
            rows[name] = (alike - step_deg / np.diff(scene.time_s).mean()).abs().idxmin()
    exact = {
        name: row
        for name, row in rows.items()
        if scenes[name].factors.get("speed_deg_s") == cells["speed_deg_s"][row]
    }
    matched = set(exact.values())
    return {name: row for name, row in rows.items() if name in exact or row not in matched}


def _means(folder: Path, path: Path, policy: str | None) -> People:
    cells, (scenes, trial_set) = read_cells(path)[0], load_scenes(folder)
    row_of = cells_of_scenes(cells, scenes)
    if len(lacking := cells.drop(index=list(set(row_of.values())))):
        load, speed_deg_s = lacking.iloc[0][["load", "speed_deg_s"]]
        raise AnalysisError(
            f"{path}: no scene has load {load:g} at {speed_deg_s:g}°/s. Add some, or drop the row."
        )

    def predict(model: Model, runs: int, seed: int) -> FloatArray:
        stimuli = stimuli_for({name: scenes[name] for name in row_of}, trial_set, model)
        rule = POLICIES.get(policy or (OWN if model.chooses_gaze else STAND_IN), lambda _: None)
        found = {
            name: track(each, rule(each), model, runs=runs, seed=scene_seed(seed, name)).accuracy[0]
            for name, each in stimuli.items()
        }
        return pd.Series(found).groupby(row_of).mean().to_numpy()

    table = cells.assign(person=cells.index, condition=cells.index, item=cells.index)
    basis = f"{len(cells)} means, each predicted from the others. {_looking(policy)}"
    pictures = any(scene.pictures for scene in scenes.values())
    return People(folder.resolve().name, table, cells[[]], predict, basis, trial_set is not None, pictures)
