"""Put a stream's time stamps on the display's clock, and check them against when the samples arrived."""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from calibration.arrays import FloatArray

SMALLEST_STEP_S = 0.03
"""A smaller step of the stamps cannot be told from their jitter."""

_CREDIBLE_AGE_S = (-0.005, 0.25)
_LONGEST_HOLD_UP_S = 0.5


class Timed(NamedTuple):
    time_s: FloatArray
    steps_s: list[float]
    """By how much the stamps jumped, each time that they did."""
    age_s: float
    """How old, by its stamp, the freshest sample since the last step was on arrival."""
    by_arrival: bool
    """Whether those samples' stamps were not believed."""


@dataclass
class StreamClock:
    """It remembers the stream's latency, so that it also notices a step between two trials."""

    latency_s: float | None = None
    """The least credible age so far."""

    def timed(self, stamps_s: FloatArray, polls_s: FloatArray) -> Timed:
        """Samples in order of arrival, with LSL's correction in their stamps.

        Each arrived between its two `polls_s`. Stamps that are not credible are set by the soonest sample.
        """
        ages_s = polls_s - stamps_s[:, None]
        parts = list(itertools.pairwise([0, *_steps(stamps_s, polls_s[:, 1], ages_s), len(stamps_s)]))
        time_s, least_s, by_arrival = stamps_s.copy(), [], False
        for first, stop in parts:
            low_s, age_s = _freshest(ages_s[first:stop])
            least_s.append(age_s)
            stepped = self.latency_s is not None and (
                low_s - self.latency_s > SMALLEST_STEP_S
                or (first > 0 and self.latency_s - age_s > SMALLEST_STEP_S)
            )
            if by_arrival := stepped or not _CREDIBLE_AGE_S[0] <= age_s <= _CREDIBLE_AGE_S[1]:
                time_s[first:stop] += age_s - (self.latency_s or 0)
            else:
                self.latency_s = age_s if self.latency_s is None else min(self.latency_s, age_s)
        return Timed(time_s, (-np.diff(least_s)).tolist(), least_s[-1], by_arrival)


def _steps(stamps_s: FloatArray, heard_s: FloatArray, ages_s: FloatArray) -> list[int]:
    """The samples at which the stamps break off, and go on at another distance from the arrivals.

    In a blink both skip alike. Samples that were held up on their way look old too, but not for long.
    """
    skips_s = np.diff(stamps_s, prepend=-np.inf)
    usual_s = np.median(skips_s[1:]) if len(skips_s) > 1 else 0
    breaks = np.flatnonzero((skips_s < 0) | (abs(skips_s - usual_s) > SMALLEST_STEP_S)).tolist()
    steps: list[int] = []
    before_s = _freshest(ages_s[: [*breaks, len(stamps_s)][1]])
    for first, stop in itertools.pairwise([*breaks[1:], len(stamps_s)]):
        own_s = _freshest(ages_s[first:stop])
        lasting = max(stop, int(heard_s.searchsorted(heard_s[first] + _LONGEST_HOLD_UP_S)))
        ran_back = skips_s[first] < -SMALLEST_STEP_S
        older_s = (own_s if ran_back else _freshest(ages_s[first:lasting]))[0] - before_s[1]
        younger_s = before_s[0] - own_s[1]
        if older_s > SMALLEST_STEP_S or SMALLEST_STEP_S < younger_s < skips_s[first] + SMALLEST_STEP_S:
            steps.append(first)
            before_s = own_s
        elif own_s[1] < before_s[1]:
            before_s = own_s
    return steps


def _freshest(ages_s: FloatArray) -> tuple[float, float]:
    """The least and the most that the freshest sample's age can be."""
    low_s, high_s = ages_s[ages_s[:, 1].argmin()].tolist()
    return low_s, high_s
