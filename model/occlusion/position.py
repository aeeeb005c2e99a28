"""The Kalman filter on a box and its velocity (Appendix A.1, and Eq. 10).

F, H, Q, R and the first P never couple one of the box's four numbers to another, so the 8 × 8 covariance is
four 2 × 2 blocks. Those of x, y and height are equal, and aspect is observed without noise.
"""

import math

from model.compilation import inlined
from model.lanes import LANES, Lanes, choose, full, log, records
from model.occlusion.records import ASPECT, HEIGHT, Box, Covariance, Filters, Record, X, Y

LOG_2PI = math.log(2 * math.pi)


@inlined
def start_filter(filters: Filters, column: int, detection: Record) -> None:
    """At rest on the detection, as uncertain as a new track of DeepSORT (Wojke, Bewley & Paulus 2017)."""
    block, lane, height = column // LANES, column % LANES, detection.box[HEIGHT]
    for number in range(4):
        filters.box[block, number, lane], filters.velocity[block, number, lane] = detection.box[number], 0
    place, aspect = filters.place_covariance[block, :, lane], filters.aspect_covariance[block, :, lane]
    place[0], place[1], place[2] = (height / 10) ** 2, 0, (height / 16) ** 2
    aspect[0], aspect[1], aspect[2] = 1e-2**2, 0, 1e-5**2


@inlined
def move_filter(filters: Filters, column: int, to: int) -> None:
    for part in filters:
        for field in range(part.shape[1]):
            part[to // LANES, field, to % LANES] = part[column // LANES, field, column % LANES]


@inlined
def predict(filters: Filters, block: int, settings: Record) -> None:
    """z = F z and P = F P Fᵀ + Q (Eqs. 6 and 7)."""
    box, velocity, place, aspect = _parts(filters)
    z, v = box[block], velocity[block]
    box[block] = Box(z.x + v.x, z.y + v.y, z.aspect + v.aspect, z.height + v.height)
    place[block] = _spread(place[block], settings.place_process_noise)
    aspect[block] = _spread(aspect[block], settings.aspect_process_noise)


@inlined
def position_cost(filters: Filters, block: int, detection: Record, variance: Lanes) -> tuple[Lanes, Lanes]:
    """A box's negative log-likelihood (Eq. 10), and (o − H z)ᵀ S⁻¹ (o − H z), with S = H P Hᵀ + R."""
    box, _, place, aspect = _parts(filters)
    o, z = detection.box, box[block]
    x, y, a, height = o[X] - z.x, o[Y] - z.y, o[ASPECT] - z.aspect, o[HEIGHT] - z.height
    of_place, of_aspect = place[block].value + variance, aspect[block].value
    mahalanobis = (x * x + y * y + height * height) / of_place + a * a / of_aspect
    return (mahalanobis + 3 * log(of_place) + log(of_aspect) + 4 * LOG_2PI) * 0.5, mahalanobis


@inlined
def update(filters: Filters, block: int, o: Box, variance: Lanes) -> None:
    """z += K (o − H z) and P = (I − K H) P (Eqs. 8 and 9), in the lanes whose variance is not negative."""
    box, velocity, place, aspect = _parts(filters)
    z, v, p, q, seen = box[block], velocity[block], place[block], aspect[block], full(0) <= variance
    x, y, a, height = o.x - z.x, o.y - z.y, o.aspect - z.aspect, o.height - z.height
    k, k_v, k_a = p.value / (p.value + variance), p.cross / (p.value + variance), q.cross / q.value
    box[block] = choose(seen, Box(z.x + k * x, z.y + k * y, o.aspect, z.height + k * height), z)
    moved = Box(v.x + k_v * x, v.y + k_v * y, v.aspect + k_a * a, v.height + k_v * height)
    velocity[block] = choose(seen, moved, v)
    # K R equals (1 − K) P, and keeps its digits when K is nearly 1.
    place[block] = choose(seen, Covariance(k * variance, k_v * variance, p.velocity - k_v * p.cross), p)
    aspect[block] = choose(seen, Covariance(full(0), full(0), q.velocity - k_a * q.cross), q)


@inlined
def _parts(filters: Filters) -> tuple[list[Box], list[Box], list[Covariance], list[Covariance]]:
    return (
        records(Box, filters.box),
        records(Box, filters.velocity),
        records(Covariance, filters.place_covariance),
        records(Covariance, filters.aspect_covariance),
    )


@inlined
def _spread(p: Covariance, q: Record) -> Covariance:
    value = p.value + 2 * p.cross + p.velocity + q.value
    return Covariance(value, p.cross + p.velocity, p.velocity + q.velocity)
