"""Scenes from trajectories.csv."""

import numpy as np
from numpy.typing import NDArray

from analysis.errors import AnalysisError
from analysis.tables.columns import flags
from analysis.tables.table import Rows, Table
from experiment.record.ids import natural_key
from model.stimulus import MAX_DURATION_S, MAX_OBJECTS
from stimuli.scene import FloatArray, Scene

FIELD_OF_VIEW_DEG = 110
"""No display reaches farther than this from its centre."""


def scenes_of(table: Table) -> dict[str, Scene]:
    """Every scene, with its objects in the natural order of their ids, so that row order does not matter."""
    if not len(table):
        raise AnalysisError(f"{table.path}: the table has no rows. Give a row for each object at each time.")
    table.require_filled([*table.texts, *table.numbers])
    is_target = flags(table, "is_target")
    objects: dict[str, dict[str, Rows]] = {}
    for (scene, name), rows in table.groups("scene", "object").items():
        objects.setdefault(scene, {})[name] = rows
    return {
        scene: _scene(scene, objects[scene], table, is_target) for scene in sorted(objects, key=natural_key)
    }


def typical_speed_deg_s(scene: Scene) -> float:
    """The median speed over objects and frames, to 0.1°/s. Bounces do not bias a median."""
    dx_deg, dy_deg = (np.diff(scene.xy_deg[..., axis], axis=0) for axis in (0, 1))
    return round(float(np.median(np.hypot(dx_deg, dy_deg) / np.diff(scene.time_s)[:, None])), 1)


def _scene(scene: str, objects: dict[str, Rows], table: Table, target_rows: NDArray[np.bool_]) -> Scene:
    where, names = f"{table.path}: scene {scene}", sorted(objects, key=natural_key)
    if len(names) > MAX_OBJECTS:
        raise AnalysisError(
            f"{where} has {len(names)} objects, and the limit is {MAX_OBJECTS}. Check the object ids."
        )
    rows = _rows_by_frame({name: np.r_[objects[name]] for name in names}, table.numbers["time_s"], where)
    marked = target_rows[rows]
    if (changes := marked != (is_target := marked[0].copy())).any():
        raise AnalysisError(
            f"{table.path}: object {names[changes.any(axis=0).argmax()]} of scene {scene} is a target on "
            "some rows only. Set is_target alike on all."
        )
    rows = rows[table.numbers["time_s"][rows[:, 0]] > -1e-9]
    time_s = table.numbers["time_s"][rows[:, 0]]
    xy_deg = np.stack([table.numbers[name].take(rows) for name in ("x_deg", "y_deg")], axis=-1)
    if len(time_s) < 2:
        raise AnalysisError(
            f"{where} has under two frames from time 0. Give time_s in seconds from motion onset."
        )
    if time_s[-1] > MAX_DURATION_S or np.median(np.diff(time_s)) >= 1:
        raise AnalysisError(
            f"{where} runs to time_s {time_s[-1]:g} in steps of {np.median(np.diff(time_s)):g}, which looks "
            f"like milliseconds or frame numbers. Give seconds from motion onset, up to {MAX_DURATION_S:g}."
        )
    if (farthest := np.abs(xy_deg).max()) > FIELD_OF_VIEW_DEG:
        raise AnalysisError(
            f"{where} has positions up to {farthest:g}, which looks like pixels. Give degrees from the "
            "screen's centre."
        )
    if not is_target.any():
        raise AnalysisError(f"{where} has no targets. Set is_target to 1 for the objects that were cued.")
    if is_target.all():
        raise AnalysisError(f"{where} has only targets. Add the nontargets, with is_target 0.")
    return Scene(scene, time_s, xy_deg, is_target, tuple(names), {"load": int(is_target.sum())})


def _rows_by_frame(objects: dict[str, NDArray[np.intp]], time_s: FloatArray, where: str) -> NDArray[np.intp]:
    """(frames, objects): the table's row for each, in order of time."""
    rows = {name: own[time_s[own].argsort(kind="stable")] for name, own in objects.items()}
    times_s = {name: time_s[own] for name, own in rows.items()}
    for name, own_s in times_s.items():
        if (repeated := own_s[1:] == own_s[:-1]).any():
            raise AnalysisError(
                f"{where} has duplicate rows for object {name} at time_s {own_s[repeated.argmax()]:g}. "
                "Keep one."
            )
    first, first_s = next(iter(times_s.items()))
    for name, own_s in times_s.items():
        if not np.array_equal(own_s, first_s):
            raise AnalysisError(
                f"{where} has only one of objects {first} and {name} at time_s "
                f"{np.setxor1d(own_s, first_s)[0]:g}. Give every object a row at each of the scene's times."
            )
    return np.column_stack(list(rows.values()))
