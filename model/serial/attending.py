"""A tick of attention: every target waits, and then each hemifield visits one. The manual has the equations.

Each `Lanes` value stands for many runs at once, so a choice that differs between runs is `where` or `choose`.
The model is never told which object is which. It uses an object's index only to know that the one which it
last attended to has gone out of sight, which can be seen.
"""

from typing import Any, NamedTuple

import numpy as np

from model.compilation import compiled, inlined
from model.kalman import Filter, sd_of
from model.lanes import (
    LANES,
    Lanes,
    bits,
    choose,
    counted,
    full,
    load,
    product_plus,
    shuffled,
    sqrt,
    tag_of,
    tagged,
    where,
)
from model.serial import noise as rows
from model.serial.filters import (
    LEAST_SPEED_DEG_S,
    Motion,
    expected,
    greatest,
    least,
    mismatch,
    moved_to,
    predict,
    squared,
    update,
)
from model.serial.records import Hold, Mind, Slot
from model.stimulus import FloatArray

NOISE_SLOPE_PER_DEG = 0.42
"""The disc paper's growth of noise with eccentricity."""
BOUMA, FOVEA_DEG = 0.5, 1.0
"""Objects crowd each other within half of (eccentricity + 1°) (Bouma 1970)."""
RISK_S = 0.2
"""A rival that a target could reach in this time is half a risk."""
GATE = 11.0
"""A mismatch, in squared SDs, beyond which an object is not taken to be where one was expected."""
MOST_MISMATCH = 20.0
"""With pictures, no mismatch of motion counts more than this, so that a target can be found by its look."""
_NEVER = 2.0**30


class Sight(NamedTuple):
    """One tick, for one block of runs."""

    motion: FloatArray
    """(4, objects)."""
    ages: Any
    hiding: bool
    """Whether any object may be hidden, or has just come out."""
    turning: float
    unlikeness: FloatArray
    """(objects, targets), or empty."""
    gaze_x: Lanes
    gaze_y: Lanes


class Acuity(NamedTuple):
    """How well one place is seen."""

    eccentricity: Lanes
    r: Lanes
    velocity_r: Lanes
    sensitivity: Lanes


class Match(NamedTuple):
    cost: Lanes
    object: Lanes


@inlined
def normal(draws: FloatArray, row: int) -> Lanes:
    return load(draws, rows.GROUP_RUNS * row)


@inlined
def wait(
    sees: Lanes, filters: Any, holds: Any, slots: Any, mind: Mind, tick: int, turning: float, terms: Any
) -> None:
    """Predict every target, and forget those that have waited too long for what they demand."""
    kept = 1 / (1 + terms.turning_gain * turning)
    kept_unattended = 1 / (1 + terms.turning_gain * turning + terms.dt * terms.fade_per_s)
    eased = _eased(full(1), full(0), terms.dt, terms)
    for i in range(len(filters)):
        h = holds[i]
        demand = where(sees, h.demand, h.demand * eased)  # A blank makes none.
        holds[i] = Hold(h.object, h.waited + 1, h.speed_squared, demand, h.risk, h.behind)
        overdue_s = h.waited * terms.dt * demand - terms.grace_s
        hazard = where(full(0) < overdue_s, overdue_s * (terms.forgetting_per_s2 * terms.dt), 0)
        grip = slots[i].grip - mind.slackness * hazard
        slots[i] = Slot(grip, slots[i].label)
        own = where((full(0) < h.waited) & (h.behind == 0), kept_unattended, kept)
        own = where((grip < 0) | (mind.lapse_tick < tick), np.nan, own)  # NaN forgets it.
        filters[i] = predict(filters[i], own, h.speed_squared, terms.dt)


@inlined
def visit(
    side: int,
    sees: Lanes,
    filters: Any,
    holds: Any,
    slots: Any,
    mind: Mind,
    sight: Sight,
    draws: FloatArray,
    terms: Any,
) -> None:
    """Attend to the most pressing target on one side of gaze: −1 for the left, and 1 for the right."""
    who = where(sees, _most_pressing(side, filters, holds, sight, terms), -1)
    if not bits(full(0) <= who):
        return
    f, h = filters[0], holds[0]
    for i in range(1, len(filters)):
        f, h = choose(who == counted(i), filters[i], f), choose(who == counted(i), holds[i], h)
    acuity = _acuity(f, h, mind, sight, terms)
    behind = _is_behind(h, sight)

    drift = where(behind, 0, terms.drift * mind.slackness * sd_of(f.position_variance))
    f = moved_to(f, f.x + drift * normal(draws, rows.DRIFT), f.y + drift * normal(draws, rows.DRIFT + 1))
    sd, velocity_sd = sqrt(acuity.r), sqrt(acuity.velocity_r)
    error = Motion(
        sd * normal(draws, rows.POSITION),
        sd * normal(draws, rows.POSITION + 1),
        velocity_sd * normal(draws, rows.VELOCITY),
        velocity_sd * normal(draws, rows.VELOCITY + 1),
    )
    best, rival = _two_best(f, who, where(behind, h.waited + 1, _NEVER), error, acuity, sight, draws, terms)
    first, second = _motion_of(best.object, sight), _motion_of(rival.object, sight)
    apart = squared(first.x - second.x, first.y - second.y)
    reach = RISK_S**2 * h.speed_squared
    risk = where(rival.cost < _NEVER, reach / (reach + apart + 1e-6), 0)
    yields = _is_anothers(who, first, second, rival.cost - best.cost, filters, holds, acuity, terms)
    taken, z = choose(yields, rival, best), choose(yields, second, first)

    seen = Motion(z.x + error.x, z.y + error.y, z.vx + error.vx, z.vy + error.vy)
    speed_squared = squared(z.vx, z.vy)
    demand = _demand(z, sqrt(speed_squared), acuity.eccentricity, sight, terms)
    demand = _eased(h.demand, demand, h.waited * terms.dt, terms)
    found = taken.cost < where(behind, GATE, _NEVER)
    f = choose(found, update(f, seen, acuity.r, acuity.velocity_r), f)
    h = choose(
        found,
        Hold(taken.object, full(0), speed_squared, demand, risk, full(0)),
        Hold(h.object, full(0), h.speed_squared, h.demand, h.risk, full(1)),
    )
    for i in range(len(filters)):
        filters[i], holds[i] = (
            choose(who == counted(i), f, filters[i]),
            choose(who == counted(i), h, holds[i]),
        )
    zone = terms.label_zone * (acuity.eccentricity + FOVEA_DEG) * normal(draws, rows.LABEL)
    _mix_labels(who, f, zone * zone, filters, slots)


@compiled
def answer(filters: Any, holds: Any, mind: Mind, sight: Sight, draws: FloatArray, terms: Any) -> None:
    """At the question, each filter in turn names the best match that is still free. Beliefs stay put."""
    for i in range(len(filters)):
        f, h = filters[i], holds[i]
        acuity = _acuity(f, h, mind, sight, terms)
        precision, velocity_precision = _precisions(f, acuity)
        oldest = where(full(0) < h.behind, h.waited + 2, _NEVER)
        best = Match(full(_NEVER), full(-1))
        for m in range(len(sight.ages)):
            cost = mismatch(_at(m, sight), expected(f), precision, velocity_precision, terms.turn_cost)
            cost = cost + where(oldest < sight.ages[m].value, GATE, 0)
            if len(sight.unlikeness):
                cost = _with_look(cost, m, counted(i), acuity, sight, draws)
            for earlier in range(i):
                cost = where(holds[earlier].object == counted(m), _NEVER, cost)
            best = choose(cost < best.cost, Match(cost, counted(m)), best)
        holds[i] = Hold(best.object, h.waited, h.speed_squared, h.demand, h.risk, full(0))


@inlined
def _most_pressing(side: int, filters: Any, holds: Any, sight: Sight, terms: Any) -> Lanes:
    """The filter, or −1 if this side has none. A forgotten target is at NaN, which is on neither side."""
    most, who = full(0), full(-1)
    for i in range(len(filters)):
        claim = holds[i].waited * (1 + terms.urgency * holds[i].risk)
        claim = where(full(0) <= side * (filters[i].x - sight.gaze_x), claim, 0)
        most, who = greatest(claim, most), where(most < claim, counted(i), who)
    return who


@inlined
def _acuity(f: Filter, h: Hold, mind: Mind, sight: Sight, terms: Any) -> Acuity:
    eccentricity = sqrt(squared(f.x - sight.gaze_x, f.y - sight.gaze_y))
    coarseness = 1 + NOISE_SLOPE_PER_DEG * eccentricity
    sd = terms.noise_sd_deg * coarseness
    blur = terms.blur_s**2 + (terms.curve_blur_s * sight.turning) ** 2
    slack = mind.slackness * mind.slackness
    return Acuity(
        eccentricity,
        slack * (sd * sd + blur * h.speed_squared),
        slack * terms.velocity_weber**2 * (h.speed_squared + LEAST_SPEED_DEG_S**2),
        terms.appearance_sensitivity / (mind.slackness * coarseness),
    )


@inlined
def _precisions(f: Filter, acuity: Acuity) -> tuple[Lanes, Lanes]:
    return 1 / (f.position_variance + acuity.r), 1 / (f.velocity_variance + acuity.velocity_r)


@inlined
def _at(m: int, sight: Sight) -> Motion:
    motion = sight.motion
    return Motion(full(motion[0, m]), full(motion[1, m]), full(motion[2, m]), full(motion[3, m]))


@inlined
def _motion_of(index: Lanes, sight: Sight) -> Motion:
    found = _among(0, index, sight.motion)
    for first in range(LANES, len(sight.ages), LANES):
        found = choose(index < first, found, _among(first, index - first, sight.motion))
    return found


@inlined
def _among(first: int, index: Lanes, motion: FloatArray) -> Motion:
    x, y, vx, vy = (
        load(motion[0], first),
        load(motion[1], first),
        load(motion[2], first),
        load(motion[3], first),
    )
    return Motion(shuffled(x, index), shuffled(y, index), shuffled(vx, index), shuffled(vy, index))


@inlined
def _is_behind(h: Hold, sight: Sight) -> Lanes:
    """Whether the target went out of sight and has not been found since, while something is still hidden."""
    gone, youngest = h.behind, full(_NEVER)
    if sight.hiding:
        for m in range(len(sight.ages)):
            age = sight.ages[m].value
            gone, youngest = where((h.object == counted(m)) & (age < 2), 1, gone), least(age, youngest)
    return (full(0) < gone) & (youngest < 2)


@inlined
def _two_best(
    f: Filter, who: Lanes, oldest: Lanes, error: Motion, acuity: Acuity, sight: Sight, draws: Any, terms: Any
) -> tuple[Match, Match]:
    """Of the objects that are seen, and have been in view for no more ticks than `oldest`."""
    e = expected(f)
    sought = Motion(e.x - error.x, e.y - error.y, e.vx - error.vx, e.vy - error.vy)
    precision, velocity_precision = _precisions(f, acuity)
    best = rival = full(_NEVER)
    is_plain = not sight.hiding and not len(sight.unlikeness)
    for m in range(len(sight.ages)):
        cost = mismatch(_at(m, sight), sought, precision, velocity_precision, terms.turn_cost)
        if not is_plain:
            age = sight.ages[m].value
            cost = where(oldest < age, _NEVER, cost) if sight.hiding else cost
            if len(sight.unlikeness):
                cost = _with_look(cost, m, who, acuity, sight, draws)
            cost = where(age < 2, _NEVER, cost)
        cost = tagged(cost, m)
        best, rival = least(cost, best), least(greatest(best, cost), rival)
    return Match(best, tag_of(best)), Match(rival, tag_of(rival))


@inlined
def _with_look(cost: Lanes, m: int, who: Lanes, acuity: Acuity, sight: Sight, draws: FloatArray) -> Lanes:
    """Add −2 × the log-likelihood ratio that object m is the remembered picture and not another."""
    unlike, d = full(0), acuity.sensitivity
    for i in range(sight.unlikeness.shape[1]):
        unlike = where(who == counted(i), sight.unlikeness[m, i], unlike)
    return cost / (1 + cost * (1 / MOST_MISMATCH)) + d * (d * unlike + 2 * normal(draws, rows.APPEARANCE + m))


@inlined
def _is_anothers(
    who: Lanes,
    first: Motion,
    second: Motion,
    margin: Lanes,
    filters: Any,
    holds: Any,
    acuity: Acuity,
    terms: Any,
) -> Lanes:
    """Whether another target would lose more by giving up the best object than this one would."""
    yields = full(1) < 0  # In no run, so far.
    for i in range(len(filters) if bits(margin < GATE) else 0):  # No loss is greater than GATE.
        f, other = filters[i], (who != counted(i)) & (holds[i].behind == 0)
        # A target that is farther than this from the best object cannot lose more than the margin.
        reach_squared = (GATE - margin) * (f.position_variance + acuity.r)
        if bits(other & (squared(first.x - f.x, first.y - f.y) < reach_squared)):
            e, (precision, velocity_precision) = expected(f), _precisions(f, acuity)
            instead = least(mismatch(second, e, precision, velocity_precision, terms.turn_cost), full(GATE))
            loss = instead - mismatch(first, e, precision, velocity_precision, terms.turn_cost)
            yields = yields | (other & (margin < loss))
    return yields


@inlined
def _demand(z: Motion, speed: Lanes, eccentricity: Lanes, sight: Sight, terms: Any) -> Lanes:
    radius = BOUMA * (eccentricity + FOVEA_DEG)
    zone, crowd = (radius * radius) * (radius * radius), full(-1)  # The object does not crowd itself.
    for m in range(len(sight.ages)):
        apart = squared(z.x - sight.motion[0, m], z.y - sight.motion[1, m])
        share = zone / product_plus(apart, apart, zone)
        crowd = crowd + (where(sight.ages[m].value < 2, 0, share) if sight.hiding else share)
    strain = 1 + terms.crowding_cost * crowd + terms.eccentricity_cost_per_deg * eccentricity
    return strain * speed / (speed + terms.demanding_speed_deg_s)


@inlined
def _eased(demand: Lanes, present: Lanes, elapsed_s: Any, terms: Any) -> Lanes:
    return demand + (present - demand) * elapsed_s / (elapsed_s + terms.demand_memory_s)


@inlined
def _mix_labels(who: Lanes, f: Filter, zone_squared: Lanes, filters: Any, slots: Any) -> None:
    """Exchange labels with the nearest other target, if that is within the zone."""
    nearest = full(_NEVER)
    for i in range(len(filters)):
        apart = tagged(squared(filters[i].x - f.x, filters[i].y - f.y), i)
        nearest = least(where(who == counted(i), _NEVER, apart), nearest)
    mixed = (full(0) <= who) & (nearest < zone_squared)
    if bits(mixed):
        other, own_label, other_label = where(mixed, tag_of(nearest), who), full(0), full(0)
        for i in range(len(slots)):
            own_label = where(who == counted(i), slots[i].label, own_label)
            other_label = where(other == counted(i), slots[i].label, other_label)
        for i in range(len(slots)):
            label = where(
                who == counted(i), other_label, where(other == counted(i), own_label, slots[i].label)
            )
            slots[i] = Slot(slots[i].grip, label)
