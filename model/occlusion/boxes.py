"""The position model on any detector's boxes, such as pedestrians in a video."""

import numpy as np
from numpy.typing import ArrayLike

from model.errors import ModelError
from model.occlusion.kernel_settings import noiseless_settings, state_for
from model.occlusion.loop import Noise, View, follow
from model.occlusion.parameters import OcclusionModel
from model.stimulus import IntArray

MAX_SLOTS = 20_000_000
MAX_LENGTH_PX = 1e6


def track_boxes(
    frame: ArrayLike, box_px: ArrayLike, parameters: OcclusionModel, *, sd_px: float = 0
) -> IntArray:
    """The identity of the track that takes each detection, counted from 0 in order of birth.

    frame (detections,) holds whole numbers in any order, and box_px (detections, 4) holds left, top, width
    and height. sd_px is the detector's error, which the filter expects: no noise is added. Of the parameters
    only frame_rate_hz, process_noise, gate and lifetime_s play a part. Where objects come and go, set the
    last two. Positions keep about seven digits.

    >>> boxes = [[0, 0, 20, 40], [90, 0, 20, 40], [88, 0, 20, 40], [3, 0, 20, 40]]
    >>> track_boxes([1, 1, 2, 2], boxes, OcclusionModel()).tolist()
    [0, 1, 1, 0]
    """
    frame, box_px = np.asarray(frame), np.asarray(box_px, dtype=float)
    if frame.size == box_px.size == 0:
        return np.empty(0, np.int32)
    _check_detections(frame, box_px, sd_px)
    step = (frame - frame.min()).astype(int)
    order = np.argsort(step, kind="stable")
    slot = np.empty_like(step)
    slot[order] = np.arange(len(step)) - np.searchsorted(step[order], step[order])
    steps, slots = int(step.max()) + 1, int(slot.max()) + 1
    if steps * slots > MAX_SLOTS:
        raise ModelError(
            f"{steps:,} frames with up to {slots:,} detections each is more than {MAX_SLOTS:,} in all. "
            "Check that `frame` counts frames, or track the sequence in parts."
        )

    nothing = np.empty((steps, slots, 0), np.float32)
    view = View(np.zeros((steps, slots, 4)), np.zeros((steps, slots), bool), nothing)
    left, top, width, height = box_px.T
    view.boxes[step, slot] = np.column_stack([left + width / 2, top + height / 2, width / height, height])
    view.detected[step, slot] = True
    settings = noiseless_settings(parameters)
    settings["appearance_weight"] = 0
    settings["position_noise"]["at_gaze"] = sd_px**2

    holders = np.empty((1, 1, steps, slots), np.int32)
    noise = Noise(np.zeros((steps, slots, 3), np.float32), nothing)
    no_beliefs = np.empty((1, 1, steps, 0, 3), np.float32)
    follow(view, noise, np.zeros((1, steps, 2)), settings, state_for(view, settings, 1), holders, no_beliefs)
    return holders[0, 0, step, slot]


def _check_detections(frame: np.ndarray, box_px: np.ndarray, sd_px: float) -> None:
    if frame.ndim != 1 or box_px.shape != (len(frame), 4):
        raise ModelError(
            f"frame has shape {frame.shape} and box_px {box_px.shape}. They must be (detections,) and "
            "(detections, 4)."
        )
    if not (np.isfinite(frame).all() and (frame == np.rint(frame)).all()):
        raise ModelError("frame must hold whole numbers. Give frame numbers, not times.")
    if not ((np.abs(box_px) <= MAX_LENGTH_PX).all() and (box_px[:, 2:] >= 1 / MAX_LENGTH_PX).all()):
        raise ModelError("box_px must hold left, top, width and height in pixels, the last two above 0.")
    if not 0 <= sd_px <= MAX_LENGTH_PX:
        raise ModelError(f"sd_px is {sd_px!r}. Give the detector's error in pixels, from 0.")
