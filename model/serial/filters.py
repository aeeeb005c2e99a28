"""One target's Kalman filter. Each `Lanes` value stands for many runs. Units are degrees and seconds.

A forgotten target's filter is NaN throughout.
"""

from typing import NamedTuple

from model.compilation import inlined
from model.kalman import Filter
from model.lanes import Lanes, full, product_plus, where

LEAST_SPEED_DEG_S = 0.5
"""Even an object that stands still is expected to start moving about this fast."""


class Motion(NamedTuple):
    x: Lanes
    y: Lanes
    vx: Lanes
    vy: Lanes


@inlined
def expected(f: Filter) -> Motion:
    return Motion(f.x, f.y, f.vx, f.vy)


@inlined
def predict(f: Filter, kept: Lanes, speed_squared: Lanes, dt: float) -> Filter:
    """One tick. A share `kept` of the velocity persists, and the rest is replaced by an unknown one."""
    unknown = 0.5 * speed_squared + LEAST_SPEED_DEG_S**2
    velocity_variance = unknown + kept * kept * (f.velocity_variance - unknown)
    vx, vy, covariance = kept * f.vx, kept * f.vy, kept * f.covariance
    return Filter(
        f.x + dt * vx,
        f.y + dt * vy,
        vx,
        vy,
        f.position_variance + dt * (2 * covariance + dt * velocity_variance),
        covariance + dt * velocity_variance,
        velocity_variance,
    )


@inlined
def mismatch(a: Motion, b: Motion, precision: Lanes, velocity_precision: Lanes, turn_cost: float) -> Lanes:
    """The squared distance in SDs. That of the velocities is capped, since an object may have turned."""
    of_velocity = least(squared(a.vx - b.vx, a.vy - b.vy) * velocity_precision, full(turn_cost))
    return product_plus(squared(a.x - b.x, a.y - b.y), precision, of_velocity)


@inlined
def update(f: Filter, z: Motion, r: Lanes, velocity_r: Lanes) -> Filter:
    """Two textbook updates: with the seen position, whose variance is r, and then with the seen velocity."""
    precision = 1 / (f.position_variance + r)
    gain, cross_gain = f.position_variance * precision, f.covariance * precision
    dx, dy = z.x - f.x, z.y - f.y
    x, y = f.x + gain * dx, f.y + gain * dy
    vx, vy = f.vx + cross_gain * dx, f.vy + cross_gain * dy
    position_variance, covariance = gain * r, cross_gain * r
    velocity_variance = f.velocity_variance - cross_gain * f.covariance

    precision = 1 / (velocity_variance + velocity_r)
    gain, cross_gain = velocity_variance * precision, covariance * precision
    du, dv = z.vx - vx, z.vy - vy
    return Filter(
        x + cross_gain * du,
        y + cross_gain * dv,
        vx + gain * du,
        vy + gain * dv,
        position_variance - cross_gain * covariance,
        cross_gain * velocity_r,
        gain * velocity_r,
    )


@inlined
def moved_to(f: Filter, x: Lanes, y: Lanes) -> Filter:
    return Filter(x, y, f.vx, f.vy, f.position_variance, f.covariance, f.velocity_variance)


@inlined
def least(a: Lanes, b: Lanes) -> Lanes:
    """b, if a is NaN."""
    return where(a < b, a, b)


@inlined
def greatest(a: Lanes, b: Lanes) -> Lanes:
    """b, if a is NaN."""
    return where(b < a, a, b)


@inlined
def squared(x: Lanes, y: Lanes) -> Lanes:
    """A vector's length, squared."""
    return product_plus(x, x, y * y)
