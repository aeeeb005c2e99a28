"""The serial model's loop: move the eyes, see, wait, and visit one target in each hemifield."""

import math
from typing import Any

import numpy as np

from model.compilation import announce_compilation, inlined, kernel
from model.history import keep_belief
from model.kalman import Filter
from model.lanes import LANES, Lanes, Number, bits, choose, counted, full, only, where
from model.serial.attending import Sight, answer, visit, wait
from model.serial.eyes import move, settle
from model.serial.noise import GRIP, GROUP_RUNS, LAPSE, VIGILANCE, Noise
from model.serial.records import Eyes, Hold, Mind, Slot, records_in
from model.serial.view import View
from model.stimulus import FloatArray, IntArray

_ALWAYS_IN_VIEW = 1e6
_SLIGHT = 1e-3


@kernel
def start(state: FloatArray, view: View, targets: IntArray, luck: FloatArray, terms: Any) -> None:
    """Tick 0, at which each filter has its target's position and velocity exactly.

    state is (blocks, rows, LANES).
    """
    zero, motion, ticks = full(0), view.motion[0], len(view.motion)
    for block in range(len(state)):
        filters, holds, slots, ages, mind = records_in(state[block], len(targets))
        for i, m in enumerate(targets):
            x, y, vx, vy = full(motion[0, m]), full(motion[1, m]), full(motion[2, m]), full(motion[3, m])
            filters[i] = Filter(x, y, vx, vy, zero, zero, zero)
            holds[i] = Hold(full(m), zero, vx * vx + vy * vy, zero, zero, zero)
        for m in range(len(ages)):
            ages[m] = Number(full(_ALWAYS_IN_VIEW))
        for run in range(LANES):
            own = luck[block * LANES + run]
            normal = math.sqrt(-2 * math.log1p(-own[VIGILANCE])) * math.cos(2 * math.pi * own[VIGILANCE + 1])
            slackness = math.exp(terms.vigilance_sd * normal) / terms.skill
            lapse_tick = (
                (ticks - 1) * own[LAPSE] / terms.lapse_rate if own[LAPSE] < terms.lapse_rate else ticks
            )
            mind[0] = choose(only(run), Mind(full(slackness), full(lapse_tick)), mind[0])
            for i, m in enumerate(targets):
                slots[i] = Slot(where(only(run), -math.log1p(-own[GRIP + m]), slots[i].grip), full(i))
                # A slight risk decides the order of the first visits. A number's later digits are a new draw.
                h, risk = holds[i], _SLIGHT * (own[GRIP + m] * 1e6 % 1)
                holds[i] = Hold(h.object, zero, h.speed_squared, zero, where(only(run), risk, h.risk), zero)


@kernel
def run_ticks(
    state: FloatArray,
    first_tick: int,
    gaze_deg: FloatArray,
    view: View,
    noise: Noise,
    terms: Any,
    eyes: Eyes,
    habits: Any,
    history: FloatArray,
) -> None:
    """Advance every run under every gaze, in place, over the ticks that gaze_deg (gazes, ticks, 2) covers.

    state is (gazes, blocks, rows, LANES). If `eyes` has room for a path, the runs look for themselves.
    `history` takes the beliefs of as many of the last ticks as it can hold.
    """
    own_gaze, last_tick = len(eyes.path) > 0, len(view.motion) - 1
    end_tick, hiding = first_tick + gaze_deg.shape[1], view.hiding or eyes.mask_deg != 0
    first_kept = end_tick - history.shape[1]
    for block in range(state.shape[1]):
        places, offset = noise.places[block * LANES // GROUP_RUNS], block * LANES % GROUP_RUNS
        for gaze in range(len(gaze_deg)):
            filters, holds, slots, ages, minds = records_in(state[gaze, block], history.shape[2])
            mind, kept = minds[0], history[gaze]
            if first_kept < first_tick:
                _record(filters, holds, slots, kept[0], block)
            if own_gaze:
                settle(
                    filters, holds, eyes.path[block, 0], noise.table[places[0, 1] + offset :], eyes, habits
                )

            for tick in range(first_tick, end_tick):
                if own_gaze:
                    path, draws = eyes.path[block], noise.table[places[tick, 0] + offset :]
                    x, y, _, _, _ = move(
                        filters, holds, ages, view.motion[tick - 1], path, tick, terms.dt, draws, eyes, habits
                    )
                else:
                    x, y = (
                        full(gaze_deg[gaze, tick - first_tick, 0]),
                        full(gaze_deg[gaze, tick - first_tick, 1]),
                    )
                oldest = _see(ages, view, tick, x, y, eyes.mask_deg) if hiding else full(2)
                unlikeness = view.unlikeness[min(tick, len(view.unlikeness) - 1)]
                sight = Sight(view.motion[tick], ages, hiding, view.turning[tick], unlikeness, x, y)

                sees = full(1) < oldest
                wait(sees, filters, holds, slots, mind, tick, view.turning[tick], terms)
                if bits(sees):
                    for side in range(2):
                        draws = noise.table[places[tick, side] + offset :]
                        visit(2 * side - 1, sees, filters, holds, slots, mind, sight, draws, terms)
                if tick == last_tick:
                    answer(filters, holds, mind, sight, noise.table[places[0, 0] + offset :], terms)
                if tick >= first_kept:
                    _record(filters, holds, slots, kept[tick - first_kept], block)


announce_compilation(run_ticks, "the serial model")


@inlined
def _see(ages: Any, view: View, tick: int, gaze_x: Lanes, gaze_y: Lanes, mask_deg: float) -> Lanes:
    """Count the ticks for which each object has been in view, and return the most. The question shows all."""
    oldest = full(0)
    for m in range(len(ages)):
        age = (ages[m].value + 1) * np.float32(view.visible[tick, m])
        if tick == len(view.motion) - 1:
            age = where(age < 2, 2, age)
        elif mask_deg:
            dx, dy = gaze_x - view.motion[tick, 0, m], gaze_y - view.motion[tick, 1, m]
            age = where(mask_deg * (dx * dx + dy * dy) <= mask_deg**3, age, 0)
        ages[m], oldest = Number(age), where(oldest < age, age, oldest)
    return oldest


@inlined
def _record(filters: Any, holds: Any, slots: Any, history: FloatArray, block: int) -> None:
    """Write one tick of a history, under the label that each filter bears."""
    for label in range(len(filters)):
        f, h = filters[label], holds[label]
        for i in range(len(filters) if bits(slots[label].label != counted(label)) else 0):
            bears = slots[i].label == counted(label)
            f, h = choose(bears, filters[i], f), choose(bears, holds[i], h)
        held = where((f.x == f.x) & (h.behind == 0), h.object, -1)
        keep_belief(history[label], block, f.x, f.y, f.position_variance, held)
