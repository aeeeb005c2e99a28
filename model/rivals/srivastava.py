"""The allocation of attention of Srivastava & Vul (2016).

A Kalman filter follows each object. A fixed amount of attention goes to the targets that are most easily
confused, and sharpens what is seen of them. docs/reference/model-rivals.md lists our departures.
"""

import math
from typing import Any

import numpy as np

from model.assignment import Workspace, solve, workspace
from model.compilation import compiled, inlined, kernel
from model.errors import ModelError
from model.kalman import Filter
from model.normal import normal_pairs
from model.rivals.filters import RATE_HZ, predict, see_position, start
from model.stimulus import FloatArray, IntArray, Stimulus

DESCRIPTION = "A model that allocates attention, after Srivastava and Vul (2016)"
RANGES = {"noise_sd_deg": (0.015, 0.8), "attention": (1.0, 200.0)}
FITTED_TO = ("spacing",)
RUNS = 8


def track(
    stimulus: Stimulus,
    gaze_deg: FloatArray,
    runs: int,
    rng: np.random.Generator,
    *,
    noise_sd_deg: float = 0.15,
    noise_slope_per_deg: float = 0.42,
    attention: float = 20.0,
    confusion_deg: float = 2.0,
    kick_share: float = 0.2,
) -> IntArray:
    """(runs, targets): the object that each target's filter holds at the end.

    noise_sd_deg: of an unattended object at the point of gaze.
    attention: extra samples in each step, to share out. With n of them, an object's variance is 1 / (1 + n).
    confusion_deg: a target's claim on attention falls by a factor e over this distance from a nontarget.
    kick_share: the SD of a velocity's expected change in a step, as a share of the objects' speed.
    """
    if not (noise_sd_deg > 0 and confusion_deg > 0 and attention >= 0):  # No assignment of NaN costs ends.
        raise ModelError("noise_sd_deg and confusion_deg must be above 0, and attention must be 0 or more.")
    time_s = stimulus.sample_times_s(RATE_HZ)
    xy_deg, visible = stimulus.seen_at(time_s)
    objects = len(stimulus.is_target)
    moves_deg = np.diff(xy_deg, axis=0)[visible[1:] & visible[:-1]]
    speed = max(RATE_HZ * math.sqrt(np.sum(moves_deg**2) / max(len(moves_deg), 1)), 0.01)
    eccentricity_deg = np.linalg.norm(xy_deg - gaze_deg[stimulus.frames_at(time_s), None], axis=-1)
    seen = np.dstack([xy_deg, noise_sd_deg * (1 + noise_slope_per_deg * eccentricity_deg)])
    settings = float(attention), float(confusion_deg), (kick_share * speed) ** 2

    held = np.tile(np.arange(objects), (runs, 1))
    share, samples, believed_x, believed_y = np.empty((4, objects))
    rows = np.empty((objects, 3)), np.empty((objects, objects)), *np.empty((2, objects), int)
    scratch, work, cued = (
        (share, samples, believed_x, believed_y, *rows),
        workspace(objects),
        start(xy_deg[0]),
    )
    for own in held:
        normal = normal_pairs(rng, 1, visible.size).reshape(xy_deg.shape)
        _follow(seen, visible, stimulus.is_target, normal, settings, cued.copy(), own, scratch, work)
    return held[:, stimulus.targets]  # The last step shows every object, so each filter holds one.


@kernel
def _follow(
    seen: FloatArray,
    visible: np.ndarray,
    is_target: np.ndarray,
    normal: FloatArray,
    settings: tuple[float, float, float],
    filters: FloatArray,
    held: IntArray,
    scratch: Any,
    work: Workspace,
) -> None:
    """One run. seen (steps, objects, 3) is x, y and the unattended SD. held gets the answer."""
    attention, confusion_deg, kick_variance = settings
    share, samples, believed_x, believed_y, observed, cost, object_of_row, filter_of_row = scratch
    for t in range(1, len(seen)):
        for i in range(len(filters)):
            _write(predict(_read(filters[i]), 1.0, kick_variance), filters[i])
            believed_x[i], believed_y[i], samples[i] = filters[i, 0], filters[i, 1], 1
        allocate(filters, is_target, confusion_deg, share)
        for i in range(len(filters)):
            if held[i] >= 0:
                samples[held[i]] += attention * share[i]
            held[i] = -1
        rows = 0
        for m in range(len(filters)):
            if not visible[t, m]:
                continue
            sd_deg = seen[t, m, 2] / math.sqrt(samples[m])
            x, y, precision = (
                seen[t, m, 0] + sd_deg * normal[t, m, 0],
                seen[t, m, 1] + sd_deg * normal[t, m, 1],
                sd_deg**-2,
            )
            observed[m, 0], observed[m, 1], observed[m, 2] = x, y, sd_deg**2
            for i in range(len(filters)):
                cost[rows, i] = ((x - believed_x[i]) ** 2 + (y - believed_y[i]) ** 2) * precision
            object_of_row[rows] = m
            rows += 1
        solve(cost, rows, len(filters), filter_of_row, work)
        for row in range(rows):
            i, m = filter_of_row[row], object_of_row[row]
            held[i] = m
            _write(
                see_position(_read(filters[i]), observed[m, 0], observed[m, 1], observed[m, 2]), filters[i]
            )


@inlined
def _read(row: FloatArray) -> Filter:
    return Filter(row[0], row[1], row[2], row[3], row[4], row[5], row[6])


@inlined
def _write(f: Filter, row: FloatArray) -> None:
    row[0], row[1], row[2], row[3], row[4], row[5], row[6] = f


@compiled
def allocate(filters: FloatArray, is_target: np.ndarray, confusion_deg: float, share: FloatArray) -> None:
    """Each target's share, ∝ exp(-believed distance to the nearest nontarget / confusion_deg)."""
    total = 0.0
    for i in range(len(filters)):
        share[i] = 0
        if is_target[i]:
            squared = np.inf
            for j in range(len(filters)):
                if not is_target[j]:
                    dx, dy = filters[i, 0] - filters[j, 0], filters[i, 1] - filters[j, 1]
                    squared = min(squared, dx * dx + dy * dy)
            share[i] = math.exp(-math.sqrt(squared) / confusion_deg) + 1e-300  # equal, with no nontargets
            total += share[i]
    for i in range(len(filters)):
        share[i] /= total
