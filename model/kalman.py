"""What a Kalman filter believes of one object. Each `Lanes` value stands for many runs."""

from typing import NamedTuple

from model.compilation import inlined
from model.lanes import Lanes, sqrt, where


class Filter(NamedTuple):
    """The mean and its covariance P. x and y have the same 2 × 2 covariance, so P is three numbers."""

    x: Lanes
    y: Lanes
    vx: Lanes
    vy: Lanes
    position_variance: Lanes
    covariance: Lanes
    velocity_variance: Lanes


@inlined
def sd_of(variance: Lanes) -> Lanes:
    """The standard deviation. Rounding can take a tiny variance below zero."""
    return sqrt(where(variance < 0, 0 - variance, variance))
