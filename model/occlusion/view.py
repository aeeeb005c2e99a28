"""A stimulus as the occlusion model's detector sees it: boxes in model pixels, step by step."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from model.errors import ModelError
from model.lanes import empty_aligned
from model.occlusion.kernel_settings import px_per_deg
from model.occlusion.loop import View
from model.occlusion.records import ASPECT, HEIGHT
from model.occlusion.settings import OcclusionSettings
from model.stimulus import FloatArray, Stimulus

MAX_EMBEDDING_VALUE = 1000.0


def view_of(stimulus: Stimulus, parameters: OcclusionSettings) -> View:
    """The true boxes and embeddings at each of the model's steps, and which of them are detected."""
    time_s = stimulus.sample_times_s(parameters.frame_rate_hz)
    frames, objects, _ = stimulus.xy_deg.shape
    scale = px_per_deg(parameters, arena_of(stimulus))
    width_deg, height_deg = _lengths("size_deg", stimulus.size_deg, (objects, 2)).T
    boxes = np.empty((len(time_s), objects, 4))
    boxes[..., :2] = stimulus.positions_at(time_s) * scale
    boxes[..., ASPECT], boxes[..., HEIGHT] = width_deg / height_deg, height_deg * scale
    given = np.ones((frames, objects)) if stimulus.visible_share is None else stimulus.visible_share
    visible_share = _checked("visible_share", given, (frames, objects))
    detected = is_detected(visible_share[stimulus.frames_at(time_s)], parameters.detected_share)
    return View(boxes, detected, _embeddings(stimulus, parameters, len(time_s)))


def is_detected(visible_share: FloatArray, least_share: float) -> NDArray[np.bool_]:
    """(steps, objects). The cue shows every object at the start, and the response screen at the end."""
    detected = np.ascontiguousarray(visible_share >= least_share)
    detected[[0, -1]] = True
    return detected


def arena_of(stimulus: Stimulus) -> tuple[float, float]:
    width_deg, height_deg = _lengths("arena_deg", stimulus.arena_deg, (2,)).tolist()
    return width_deg, height_deg


def _embeddings(stimulus: Stimulus, parameters: OcclusionSettings, steps: int) -> NDArray[np.float32]:
    objects = len(stimulus.is_target)
    if parameters.appearance_weight == 0:
        return np.empty((steps, objects, 0), np.float32)
    if stimulus.appearance is None:
        raise ModelError(
            "The stimulus has no appearance. Give it embeddings, or set appearance_weight to 0 to track by "
            "position alone."
        )
    embeddings = np.asarray(stimulus.appearance, np.float32)
    if embeddings.ndim != 3 or embeddings.shape[:2] != (steps, objects) or embeddings.size == 0:
        raise ModelError(
            f"appearance has shape {embeddings.shape}. At {parameters.frame_rate_hz:g} Hz it must be "
            f"({steps} steps, {objects} objects, dimensions): embed the scene at the model's frame_rate_hz."
        )
    if not max(embeddings.max(), -embeddings.min()) <= MAX_EMBEDDING_VALUE:
        raise ModelError(
            f"appearance has values that are missing or beyond ±{MAX_EMBEDDING_VALUE:g}. "
            "Whiten the embeddings, so that each dimension has mean 0 and variance 1."
        )
    aligned = empty_aligned(*embeddings.shape)
    aligned[:] = embeddings
    return aligned


def _lengths(name: str, value: ArrayLike | None, shape: tuple[int, ...]) -> FloatArray:
    lengths = _checked(name, value, shape)
    if not ((lengths >= 0.001) & (lengths <= 360)).all():
        raise ModelError(f"{name} must be widths and heights from 0.001 to 360. Give them in degrees.")
    return lengths


def _checked(name: str, value: ArrayLike | None, shape: tuple[int, ...]) -> FloatArray:
    if value is None:
        raise ModelError(f"The stimulus has no {name}, which the occlusion model needs. Give it, as {shape}.")
    array = np.asarray(value, dtype=float)
    if array.shape != shape or not np.isfinite(array).all():
        raise ModelError(f"{name} has shape {array.shape}. It must be {shape}, with no missing values.")
    return array
