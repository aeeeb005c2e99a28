"""Times at which all objects vanish (Keane & Pylyshyn 2006)."""

import numpy as np
from numpy.typing import NDArray

from stimuli.design import Design
from stimuli.design_settings import BlankMotion


def draw_blanks(design: Design, blank_s: float, rng: np.random.Generator) -> NDArray[np.bool_]:
    """(frames,), true during a blank. Each blank falls at random in its own equal part of the motion."""
    blank = np.zeros(design.n_frames, bool)
    if length := round(blank_s * design.frame_rate_hz):
        part, margin = design.n_frames // design.blanks_per_scene, design.blank_margin_frames
        for index in range(design.blanks_per_scene):
            start = index * part + rng.integers(margin, part - margin - length, endpoint=True)
            blank[start : start + length] = True
    return blank


def steps_through(blank: NDArray[np.bool_], motion: BlankMotion) -> NDArray[np.int64]:
    """(frames,): each frame's place on the paths. A rewind stops at their start.

    >>> steps_through(np.array([0, 0, 0, 1, 1, 0, 0], bool), "rewind").tolist()
    [0, 1, 2, 1, 0, 1, 2]
    """
    return np.maximum(np.where(blank, {"move": 1, "pause": 0, "rewind": -1}[motion], 1).cumsum() - 1, 0)
