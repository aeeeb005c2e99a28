"""The model's compiled loop: observe, predict, assign, update (Appendix A)."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from model.compilation import announce_compilation, inlined, kernel
from model.lanes import LANES, Lanes, full, load, records, sqrt, store
from model.occlusion.appearance import remember, see, start_memory
from model.occlusion.association import assign
from model.occlusion.position import move_filter, predict, start_filter, update
from model.occlusion.records import ASPECT, HEIGHT, NOBODY, Box, Record, Records, State, X, Y
from model.stimulus import FloatArray, IntArray


class View(NamedTuple):
    """What there is to detect. The model does not use a detection's slot to recognise it."""

    boxes: FloatArray
    """(steps, slots, 4)."""
    detected: NDArray[np.bool_]
    """(steps, slots)."""
    embeddings: NDArray[np.float32]
    """(steps, slots, dimensions), with no dimensions when appearance plays no part."""


class Noise(NamedTuple):
    """One run's standard normal numbers."""

    position: NDArray[np.float32]
    """(steps, slots, 3), for x, y and height."""
    appearance: NDArray[np.float32]
    """(steps, slots, dimensions)."""


@kernel
def follow(
    view: View,
    noise: Noise,
    gazes_px: FloatArray,
    all_settings: Records,
    state: State,
    holders: IntArray,
    beliefs: FloatArray,
) -> None:
    """One run under each of the settings and each gaze (gazes, steps, 2), all on the same noise.

    holders (settings, gazes, steps, slots) receives the identity of the track that took each detection.
    beliefs (settings, gazes, steps, tracks, 3) receives x, y and their SD for the first-born tracks that it
    has room for, while they live.
    """
    for case in range(len(all_settings)):
        settings = all_settings[case]
        for gaze in range(len(gazes_px)):
            living = born = np.int64(0)
            for step in range(len(view.boxes)):
                gaze_px, holder = gazes_px[gaze, step], holders[case, gaze, step]
                rows = observe(view, noise, step, gaze_px, settings, state)
                predict_tracks(state, rows, living, gaze_px, settings)
                assign(state, rows, living, view.embeddings.shape[2], settings)
                update_tracks(state, rows, living, step, holder)
                living = delete_tracks(state, living, step, settings)
                living, born = start_tracks(state, rows, living, born, step, holder)
                write_beliefs(state, living, beliefs[case, gaze, step])


announce_compilation(follow, "the occlusion model")


@inlined
def observe(view: View, noise: Noise, step: int, gaze_px: FloatArray, settings: Record, state: State) -> int:
    """Fill state.detections with noisy boxes and embeddings, and return how many there are."""
    rows = 0
    for slot in range(view.detected.shape[1]):
        if not view.detected[step, slot]:
            continue
        box, normal, detection = view.boxes[step, slot], noise.position[step, slot], state.detections[rows]
        distance_px = math.sqrt((box[X] - gaze_px[X]) ** 2 + (box[Y] - gaze_px[Y]) ** 2)
        position, appearance = _variances(distance_px, settings)
        sd = math.sqrt(position)
        detection.slot = slot
        detection.box[X] = box[X] + sd * normal[0]
        detection.box[Y] = box[Y] + sd * normal[1]
        detection.box[ASPECT] = box[ASPECT]
        detection.box[HEIGHT] = box[HEIGHT] + sd * normal[2]
        detection.position_variance = position
        detection.appearance_variance = appearance + settings.variance_floor
        detection.squared_norm = see(
            view.embeddings[step, slot],
            noise.appearance[step, slot],
            math.sqrt(appearance),
            state.memory.seen[rows],
        )
        rows += 1
    return rows


@inlined
def _variances(distance_px: Lanes | float, settings: Record) -> tuple[Lanes, Lanes]:
    """Those of the noise in position and in appearance, at this distance from gaze."""
    position, appearance = settings.position_noise, settings.appearance_noise
    return (
        position.at_gaze + position.per_px * distance_px,
        appearance.at_gaze + appearance.per_px * distance_px,
    )


@inlined
def predict_tracks(state: State, rows: int, living: int, gaze_px: FloatArray, settings: Record) -> None:
    """Move the tracks on, and set the noise that each expects of each detection."""
    costs = state.costs
    for first in range(0, living, LANES):
        predict(state.filters, first // LANES, settings)
        position = appearance = full(0)
        if settings.noise_follows_track:
            box = records(Box, state.filters.box)[first // LANES]
            x, y = box.x - gaze_px[X], box.y - gaze_px[Y]
            position, appearance = _variances(sqrt(x * x + y * y), settings)
            appearance = appearance + settings.variance_floor
        for row in range(rows):
            if not settings.noise_follows_track:
                detection = state.detections[row]
                position, appearance = full(detection.position_variance), full(detection.appearance_variance)
            store(costs.position_variance, row * costs.value.shape[1] + first, position)
            store(costs.appearance_variance, row * costs.value.shape[1] + first, appearance)


@inlined
def update_tracks(state: State, rows: int, living: int, step: int, holder: IntArray) -> None:
    """Tracks that were given a detection take it in. The others coast on their prediction."""
    costs = state.costs
    for slot in range(len(holder)):
        holder[slot] = NOBODY
    for first in range(0, living, LANES):
        store(state.given_variance, first, full(-1))
    for row in range(rows):
        column = costs.column_of_row[row]
        if column != NOBODY:
            index = state.order[column]
            track, detection = state.tracks[index], state.detections[row]
            for number in range(4):
                state.given[column // LANES, number, column % LANES] = detection.box[number]
            state.given_variance[column] = costs.position_variance[row, column]
            remember(track, index, detection, row, costs.appearance_variance[row, column], state.memory)
            track.last_seen, holder[detection.slot] = step, track.identity
    for first in range(0, living, LANES):
        box = records(Box, state.given)[first // LANES]
        update(state.filters, first // LANES, box, load(state.given_variance, first))


@inlined
def delete_tracks(state: State, living: int, step: int, settings: Record) -> int:
    """Free the tracks that have gone unseen for longer than their lifetime, and return how many are left."""
    kept, order = 0, state.order
    for column in range(living):
        if step - state.tracks[order[column]].last_seen <= settings.lifetime_steps:
            if kept < column:
                order[kept], order[column] = order[column], order[kept]
                move_filter(state.filters, column, kept)
            kept += 1
    return kept


@inlined
def start_tracks(
    state: State, rows: int, living: int, born: int, step: int, holder: IntArray
) -> tuple[int, int]:
    """Each detection that no track took starts one. Return the new counts of living and born tracks."""
    for row in range(rows):
        if state.costs.column_of_row[row] == NOBODY:
            index = state.order[living]
            track, detection = state.tracks[index], state.detections[row]
            start_filter(state.filters, living, detection)
            start_memory(track)
            remember(track, index, detection, row, detection.appearance_variance, state.memory)
            track.identity, track.last_seen, holder[detection.slot] = born, step, born
            living, born = living + 1, born + 1
    return living, born


@inlined
def write_beliefs(state: State, living: int, beliefs: FloatArray) -> None:
    for column in range(min(living, len(beliefs))):
        identity, block, at = state.tracks[state.order[column]].identity, column // LANES, column % LANES
        if identity < len(beliefs):
            beliefs[identity, 0] = state.filters.box[block, X, at]
            beliefs[identity, 1] = state.filters.box[block, Y, at]
            beliefs[identity, 2] = math.sqrt(state.filters.place_covariance[block, 0, at])
