"""A trial that can only be guessed, which shows whether a model tells objects apart by their index."""

from contextlib import suppress

import numpy as np

from model.errors import ModelError
from model.interface import Model
from model.policies import centre_gaze
from model.stimulus import Stimulus

LIMIT = 0.7
"""Guessing scores 0.5. Over both versions of the trial, its standard error is about 0.03."""
_RUNS = 32
_PAIRS = 4


def blind_trial(exchanged: bool) -> Stimulus:
    """Targets pass behind a bar, each beside a nontarget. If `exchanged`, they change places unseen."""
    time_s, objects = np.arange(181) / 60, np.arange(2 * _PAIRS)
    x_deg = 4 * (time_s[:, None] - 1.5) + np.zeros(len(objects))
    y_deg = 3 * (np.where(exchanged & (x_deg > 0), objects ^ 1, objects) - objects.mean())
    return Stimulus(
        time_s,
        np.dstack([x_deg, y_deg]),
        objects % 2 == 0,
        size_deg=np.full((len(objects), 2), 0.6),
        visible_share=1.0 * (abs(x_deg) > 1),
        arena_deg=(24, 24),
    )


def blind_accuracy(model: Model) -> float:
    """The mean over both versions, which is 0.5 for any model that goes by what it sees. NaN if it fails."""
    with suppress(ModelError):  # The model need not suit this trial. On the user's own, its fault is told.
        trials = blind_trial(False), blind_trial(True)
        return float(np.mean([model.track(each, centre_gaze(each), runs=_RUNS).accuracy for each in trials]))
    return np.nan
