"""The parameters of the two Kalman models of discs: the paper's, and the attention model built on it."""

import functools
from abc import abstractmethod
from typing import Literal

from pydantic import Field

from model.interface import Model

REFERENCE_LOAD = 4
"""The load at which noise and sampling rate have their stated values, whatever their load exponents."""
RELEASED_PX_PER_DEG = 33.6
"""The authors' script works in pixels of their screen."""


class KernelSettings(Model):
    """All that the kernel reads of a model."""

    @property
    @abstractmethod
    def filters(self) -> "DiscSettings":
        """The settings of its Kalman filters."""


class DiscSettings(KernelSettings):
    """Those of `DiscModel`."""

    kind: Literal["discs"] = "discs"
    """Which model: one Kalman filter per target, on position alone."""
    variant: Literal["paper", "released", "kalman", "static"] = "paper"
    """paper: as printed. released: as the authors' script. kalman: textbook. static: no extrapolation."""
    noise_sd_deg: float = Field(default=0.08, ge=0.001, le=10)
    """Standard deviation of an observed position at the point of gaze (c in Eq. 4)."""
    noise_slope_per_deg: float = Field(default=0.42, ge=0, le=10)
    """How much that noise grows with each degree from gaze, as a share of its value at gaze."""
    sampling_rate_hz: float = Field(default=20.0, ge=1, le=240)
    """How often the objects are observed."""
    process_variance_deg2: float | None = Field(default=None, ge=1e-9, le=100)
    """Added at each prediction (Eq. 6). Empty: 0.001 / 33.6²; for kalman 0.001; for static, by the motion."""
    start_velocity_variance_deg2: float = Field(default=1 / (60 * RELEASED_PX_PER_DEG**2), ge=0, le=100)
    """Variance of the first velocity, per sample. The default is the authors' 1 / (60 × 33.6²)."""
    noise_load_exponent: float = Field(default=0.0, ge=-3, le=3)
    """Noise is multiplied by (load / 4) to this power. 0: load does not matter."""
    rate_load_exponent: float = Field(default=0.0, ge=0, le=2)
    """The sampling rate is divided by (load / 4) to this power. 1: targets are sampled in turn."""
    gaze_lag_s: float = Field(default=0.0, ge=-1, le=1)
    """Noise follows where gaze was this long ago. Negative: attention arrives before the eyes."""
    capacity: float | None = Field(default=None, ge=0, le=64)
    """Targets beyond this many are dropped at once and guessed; 3.5 is 3 or 4 by chance. Empty: no limit."""
    drop_rate_per_s: float = Field(default=0.0, ge=0, le=10)
    """How often each tracked target is dropped, to be guessed at the end."""
    lapse_rate: float = Field(default=0.0, ge=0, le=1)
    """Share of trials on which all targets are dropped at one random moment, and guessed."""

    @property
    def filters(self) -> "DiscSettings":
        return self

    def noise_at_load_deg(self, load: int) -> float:
        """The noise at the point of gaze, with this many targets."""
        return self.noise_sd_deg * (load / REFERENCE_LOAD) ** self.noise_load_exponent

    def rate_at_load_hz(self, load: int) -> float:
        """The sampling rate, with this many targets."""
        return self.sampling_rate_hz / (load / REFERENCE_LOAD) ** self.rate_load_exponent


class AttentionSettings(KernelSettings):
    """Those of `AttentionModel`."""

    kind: Literal["attention"] = "attention"
    """Which model: Kalman filters with a limited capacity in each hemifield, fitted to real people."""
    variant: Literal["attention"] = "attention"
    """It has no other variants."""
    noise_sd_deg: float = Field(default=0.0574, ge=0.001, le=10)
    """Standard deviation of an observed position at the point of gaze, with four targets."""
    noise_load_exponent: float = Field(default=1.36, ge=-3, le=3)
    """Noise is multiplied by (load / 4) to this power. 0: load does not matter."""
    process_gain: float = Field(default=3.41, ge=0, le=1000)
    """Process variance, as a multiple of the mean squared change of velocity that has been seen so far."""
    speed_prior_deg_s: float = Field(default=19.5, ge=0.1, le=10_000)
    """Standard deviation of the prior that objects move slowly. Lower: less extrapolation."""
    crowding_cost: float = Field(default=0.738, ge=0, le=100)
    """A target demands 1 unit of attention, and this much more for each object that crowds it."""
    hemifield_capacity: float = Field(default=9.34, ge=0, le=1000)
    """The units of demand that each side of gaze can bear without dropping targets."""
    overload_rate_per_s: float = Field(default=0.192, ge=0, le=100)
    """Targets dropped in a second, for each unit of demand above that capacity."""
    slip_per_deg: float = Field(default=0.00282, ge=0, le=1)
    """The chance of dropping a target for each degree that it moves, whatever the load."""

    @property
    def filters(self) -> DiscSettings:
        """The Kalman filters underneath. Their q, which is the paper's, is the least that this model has."""
        return _textbook_filters(self.noise_sd_deg, self.noise_load_exponent)


@functools.lru_cache
def _textbook_filters(noise_sd_deg: float, noise_load_exponent: float) -> DiscSettings:
    return DiscSettings(
        variant="kalman",
        noise_sd_deg=noise_sd_deg,
        noise_load_exponent=noise_load_exponent,
        process_variance_deg2=0.001 / RELEASED_PX_PER_DEG**2,
    )
