"""Eq. 8 of the disc model: give each filter an observation of its own, for the least summed distance.

As in `kernel`, each `Lanes` value stands for many runs at once.
"""

from typing import NamedTuple

import numpy as np

from model.assignment import Workspace, resolve_conflicts, workspace
from model.compilation import compiled, inlined
from model.lanes import LANES, Lanes, bits, choose, empty_lanes, full, lane, only, records, sqrt, where
from model.stimulus import FloatArray, IntArray


class Point(NamedTuple):
    """A position, or an error in one."""

    x: Lanes
    y: Lanes


class Observation(NamedTuple):
    """One object as it is seen. Which object it is decides the response, and never the assignment."""

    x: Lanes
    y: Lanes
    sd: Lanes
    object: Lanes


class View(NamedTuple):
    """Every object as it is seen at one step. Only the positions differ between runs."""

    xy: list[Point]
    sd: FloatArray
    objects: FloatArray
    """0, 1, 2, ... Loading such a number is quicker than converting it."""


class _Distance(NamedTuple):
    squared: Lanes


class Room(NamedTuple):
    """The arrays that `settle` works in."""

    wanted: FloatArray
    distances: FloatArray
    cost: FloatArray
    answer: IntArray
    solver: Workspace


def room_for(targets: int, objects: int) -> Room:
    """Room for one thread."""
    cost, answer = np.empty((targets, objects), np.float32), np.empty(targets, np.int32)
    wanted, distances = empty_lanes(targets, len(Observation._fields)), empty_lanes(targets, objects, 1)
    return Room(wanted, distances, cost, answer, workspace(objects))


@inlined
def nearest(point: Point, view: View) -> Observation:
    """The observation that a filter wants. A dropped filter is near nothing, and gets NaN."""
    best, least = _nothing(), full(np.inf)
    for m in range(len(view.xy)):
        best, least = _nearer(point, _observation(view, m), best, least, None)
    return best


@inlined
def settle(expected: list[Point], view: View, given: list[Observation], room: Room) -> None:
    """Change `given` from each filter's nearest observation to the exact assignment.

    Of the filters that want the same one, all but one must make do with their second nearest at best, which
    costs least if the one with most to lose stays. No assignment can beat that sum, so if no observation is
    then shared, it is the answer. The few other runs go to the general solver.
    """
    if not _shared(given):
        return
    wanted = records(Observation, room.wanted)
    for i in range(len(expected)):
        wanted[i] = given[i]
        for j in range(i):
            contested = wanted[i].object == wanted[j].object
            if bits(contested):
                second_i, second_j = _next_nearest(expected[i], expected[j], view, wanted[i].object)
                loss_i = _loss(expected[i], wanted[i], second_i)
                loss_j = _loss(expected[j], wanted[j], second_j)
                given[i] = choose(contested & (loss_i <= loss_j), second_i, given[i])
                given[j] = choose(contested & (loss_j < loss_i), second_j, given[j])
    unsettled = _shared(given)
    if unsettled:
        _search(unsettled, expected, view, given, room)


@compiled
def _search(runs: int, expected: list[Point], view: View, given: list[Observation], room: Room) -> None:
    """The general solver, one run at a time, starting from what each filter wants."""
    wanted = records(Observation, room.wanted)
    for i in range(len(expected)):
        distances = records(_Distance, room.distances[i])
        for m in range(len(view.xy)):
            distances[m] = _Distance(_squared_distance(expected[i], view.xy[m]))
    for run in range(LANES):
        if runs >> run & 1:
            for i in range(len(expected)):
                index = lane(wanted[i].object, run)
                room.answer[i] = -1 if np.isnan(index) else index
                for m in range(len(view.xy)):
                    room.cost[i, m] = np.sqrt(room.distances[i, m, 0, run])
            resolve_conflicts(room.cost, len(expected), len(view.xy), room.answer, room.solver)
            for i in range(len(expected)):
                if room.answer[i] >= 0:
                    given[i] = choose(only(run), _observation(view, room.answer[i]), given[i])


@inlined
def _next_nearest(a: Point, b: Point, view: View, taken: Lanes) -> tuple[Observation, Observation]:
    """What two rivals would each get without the object that they want."""
    best_a = best_b = _nothing()
    least_a = least_b = full(np.inf)
    for m in range(len(view.xy)):
        z = _observation(view, m)
        best_a, least_a = _nearer(a, z, best_a, least_a, taken)
        best_b, least_b = _nearer(b, z, best_b, least_b, taken)
    return best_a, best_b


@inlined
def _nearer(
    point: Point, z: Observation, best: Observation, least: Lanes, taken: Lanes | None
) -> tuple[Observation, Lanes]:
    """The best observation so far and its squared distance, after looking at z."""
    squared = _squared_distance(point, z)
    closer = squared < least
    if taken is not None:
        closer = closer & (z.object != taken)
    return choose(closer, z, best), where(closer, squared, least)


@inlined
def _observation(view: View, m: int) -> Observation:
    return Observation(view.xy[m].x, view.xy[m].y, full(view.sd[m]), full(view.objects[m]))


@inlined
def _shared(observations: list[Observation]) -> int:
    """The runs in which two filters have the same observation, one bit each."""
    runs = 0
    for i in range(len(observations)):
        for j in range(i):
            runs |= bits(observations[i].object == observations[j].object)
    return runs


@inlined
def _loss(point: Point, first: Observation, second: Observation) -> Lanes:
    return sqrt(_squared_distance(point, second)) - sqrt(_squared_distance(point, first))


@inlined
def _squared_distance(a: Point, b: Point | Observation) -> Lanes:
    dx, dy = b.x - a.x, b.y - a.y
    return dx * dx + dy * dy


@inlined
def _nothing() -> Observation:
    return Observation(full(np.nan), full(np.nan), full(np.nan), full(np.nan))
