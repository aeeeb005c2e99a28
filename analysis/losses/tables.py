"""The tables of close passes and of losses, with ids in place of indices, and gaze around the losses."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.cohorts.cohort import Cohort, rows_by
from analysis.errors import NotComputable
from analysis.losses.gaze import gaze_at
from analysis.losses.holding import NOTHING
from analysis.losses.inference import SOURCES
from analysis.losses.runs import Showings
from analysis.statistics.estimates import mean_interval
from model.stimulus import FloatArray, IntArray
from stimuli.scene import Scene

BEFORE_S = 0.5
"""Gaze before a pass is taken this long before its closest moment."""
LAGS_S = np.arange(-20, 21) / 10
_LEAST_FOR_FIGURE = 10
AROUND = ("The missed target", "The object taken for it", "Targets that were found")


def encounter_table(cohort: Cohort, showings: Sequence[Showings]) -> pd.DataFrame:
    """A row for each close pass in each trial. Nothing in it comes from the person's answer."""
    by_pass, by_trial, first = [], [], 0
    for shown in showings:
        scene, passes, rows = shown.scene, shown.passes, shown.rows
        time_s, ids = scene.time_s[passes.frame], np.array(scene.object_ids, object)
        frames = np.concatenate([passes.frame, scene.time_s.searchsorted(time_s - BEFORE_S)])
        places = scene.xy_deg[frames, np.concatenate([passes.target] * 2)] @ (1, 1j)
        away_deg, count = np.abs(gaze_at(cohort, rows, frames) - places), len(time_s)
        by_pass.append(
            {
                "target": ids[passes.target],
                "other": ids[passes.other],
                "other_is_target": scene.is_target[passes.other],
                "time_s": time_s,
                "distance_deg": passes.distance_deg,
                "relative_speed_deg_s": passes.relative_speed_deg_s,
            }
        )
        by_trial.append(
            {
                "row": rows.repeat(count),
                "pass": np.arange(first, first := first + count)[None].repeat(len(rows), axis=0),
                "eccentricity_deg": away_deg[:, :count],
                "eccentricity_before_deg": np.where(
                    time_s - BEFORE_S < scene.time_s[0], np.nan, away_deg[:, count:]
                ),
                "model_swap_chance": shown.runs.swap_chance
                if shown.runs
                else np.full(len(rows) * count, np.nan),
            }
        )
    if not first:
        raise NotComputable("No target comes close to another object.")
    shared, own = (
        {name: np.concatenate([part[name] for part in parts], axis=None) for name in parts[0]}
        for parts in (by_pass, by_trial)
    )
    which = own.pop("pass")
    return _with_ids(cohort, {name: values[which] for name, values in shared.items()} | own)


def loss_table(cohort: Cohort, losses: pd.DataFrame) -> pd.DataFrame:
    """A row for each missed target, from `Inference.losses`."""
    row, target, taken_for = (losses[name].to_numpy() for name in ("row", "target", "taken_for"))
    ids, (gaze, place) = np.empty((2, len(losses)), object), np.empty((2, len(losses)), complex)
    for scene, own, frames in _by_scene(cohort, losses, np.zeros(1)):
        ids[:, own] = np.array([*scene.object_ids, None], object)[np.array([target[own], taken_for[own]])]
        gaze[own] = gaze_at(cohort, row[own], frames)[:, 0]
        place[own] = scene.xy_deg[frames[:, 0], target[own]] @ (1, 1j)
    bases = [" ".join(name for bit, name in enumerate(SOURCES) if code >> bit & 1) for code in range(8)]
    columns = {
        "row": row,
        "target": ids[0],
        **losses[["time_s", "time_s_low", "time_s_high"]],
        "loss": np.where(taken_for == NOTHING, "drop", "swap"),
        "swap_chance": losses["swap_chance"],
        "taken_for": ids[1],
        "taken_for_chance": losses["taken_for_chance"],
        "gaze_x_deg": gaze.real,
        "gaze_y_deg": gaze.imag,
        "eccentricity_deg": np.abs(gaze - place),
        "inferred_from": np.array([f"paths {basis}".strip() for basis in bases])[
            losses[list(SOURCES)].to_numpy() @ (1, 2, 4)
        ],
    }
    return _with_ids(cohort, columns)


def gaze_around(cohort: Cohort, losses: pd.DataFrame) -> pd.DataFrame:
    """Mean distance from gaze at each of `LAGS_S` from a loss, for the half that are timed best."""
    width_s = losses["time_s_high"] - losses["time_s_low"]
    losses = losses[width_s <= width_s.median()]
    row, target, taken_for = (losses[name].to_numpy() for name in ("row", "target", "taken_for"))
    time_s = losses["time_s"].to_numpy()[:, None] + LAGS_S
    distance_deg = np.full((len(losses), len(AROUND), len(LAGS_S)), np.nan)
    for scene, own, frames in _by_scene(cohort, losses, LAGS_S):
        gaze = gaze_at(cohort, row[own], frames)
        gaze[(time_s[own] < scene.time_s[0]) | (time_s[own] > scene.time_s[-1])] = np.nan
        objects = np.arange(len(scene.is_target))
        clicked = [
            [index in (cohort.selected[each] or ()) for index in objects.tolist()] for each in row[own]
        ]
        kinds = [objects == target[own, None], objects == taken_for[own, None], scene.is_target & clicked]
        members = np.stack(kinds, axis=1).astype(np.float32)
        away_deg = np.abs(
            scene.xy_deg.astype(np.float32, order="C").view(np.complex64)[frames, :, 0] - gaze[..., None]
        )
        with np.errstate(invalid="ignore"):
            distance_deg[own] = members @ away_deg.swapaxes(1, 2) / members.sum(axis=2, keepdims=True)
    if np.isfinite(distance_deg).any(axis=(1, 2)).sum() < _LEAST_FOR_FIGURE:
        raise NotComputable(f"Fewer than {_LEAST_FOR_FIGURE} of the best timed losses have recorded gaze.")
    people = pd.Index(cohort.trials["participant"].to_numpy()[row])
    means = pd.DataFrame(distance_deg.reshape(len(row), -1), people).groupby(level=0).mean()
    cells = pd.MultiIndex.from_product(
        [means.index, AROUND, LAGS_S], names=["participant", "objects", "lag_s"]
    )
    long = cells.to_frame(index=False).assign(distance_deg=means.to_numpy().ravel())
    return mean_interval(long, "distance_deg", ["objects", "lag_s"])


def _by_scene(
    cohort: Cohort, losses: pd.DataFrame, lags_s: FloatArray
) -> Iterator[tuple[Scene, IntArray, IntArray]]:
    """Each scene, the positions of its losses, and their frames (losses, lags)."""
    time_s = losses["time_s"].to_numpy()
    for name, own in rows_by(cohort.trials["scene"].to_numpy()[losses["row"]].tolist()).items():
        scene = cohort.scenes[name]
        yield scene, own, (scene.time_s.searchsorted(time_s[own, None] + lags_s, "right") - 1).clip(0)


def _with_ids(cohort: Cohort, columns: Mapping[str, ArrayLike]) -> pd.DataFrame:
    """In the order of the trials. Two decimals are finer than any of these is known, and keep files small."""
    table = pd.DataFrame(columns).sort_values("row", kind="stable", ignore_index=True)
    table = table.astype(dict.fromkeys(table.select_dtypes("floating"), float)).round(2)
    ids = cohort.trials[["participant", "trial"]].iloc[table.pop("row")].reset_index(drop=True)
    return pd.concat([ids, table], axis=1)
