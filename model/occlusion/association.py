"""The assignment of detections to tracks for the least summed cost (Appendix A.3).

The answer is exact, but most appearance costs are never worked out. Every pair starts with a lower bound on
its cost. The solver prices the tracks so that each detection holds its cheapest one. If that stays true with
the held pairs at their upper bounds, it is true of the real costs, and the assignment is optimal. Only the
pairs that leave a doubt get their real cost.
"""

import math

from model.assignment import solve
from model.compilation import inlined
from model.lanes import LANES, load, store, where
from model.occlusion.appearance import greatest_surprise, least_appearance_cost, surprise
from model.occlusion.position import position_cost
from model.occlusion.records import NOBODY, Record, State

FORBIDDEN = 1e10
"""The cost of a pair outside the gate, so that as many as possible are matched inside.

Without a gate, a real cost may be as high.
"""


@inlined
def assign(state: State, rows: int, living: int, dimensions: int, settings: Record) -> None:
    """Leave in state.costs.column_of_row each detection's column, or NOBODY."""
    costs = state.costs
    columns = max(rows, living)
    for row in range(rows):
        _bound_costs(state, row, living, dimensions, settings)
        for spare in range(living, columns):
            costs.value[row, spare], costs.is_bound[row, spare] = 0, 0

    proven = False
    while not proven:
        solve(costs.value, rows, columns, costs.column_of_row, costs.solver)
        proven = True
        for row in range(rows):
            if costs.is_bound[row, costs.column_of_row[row]]:
                proven &= _holds_cheapest_track(state, row, columns, settings)

    for row in range(rows):
        column = costs.column_of_row[row]
        if column >= living or (settings.gate < math.inf and costs.value[row, column] == FORBIDDEN):
            costs.column_of_row[row] = NOBODY


@inlined
def _bound_costs(state: State, row: int, living: int, dimensions: int, settings: Record) -> None:
    """Eq. 12 for one detection and every track, without the surprise at its appearance."""
    costs, weight = state.costs, settings.appearance_weight
    for first in range(0, living, LANES):
        at = row * costs.value.shape[1] + first
        variance = load(costs.position_variance, at)
        position, mahalanobis = position_cost(state.filters, first // LANES, state.detections[row], variance)
        appearance = least_appearance_cost(load(costs.appearance_variance, at), dimensions)
        inside = mahalanobis <= settings.gate
        store(costs.value, at, where(inside, (1 - weight) * position + weight * appearance, FORBIDDEN))
        store(costs.is_bound, at, where(inside, weight > 0, 0))


@inlined
def _holds_cheapest_track(state: State, row: int, columns: int, settings: Record) -> bool:
    """Prove that no other track can be cheaper for this detection, or else work out the held pair's cost."""
    costs, price = state.costs, state.costs.solver.column_price
    held = costs.column_of_row[row]
    index, variance = state.order[held], costs.appearance_variance[row, held]
    doubt = settings.appearance_weight * greatest_surprise(
        state.tracks[index], index, row, variance, state.memory
    )
    ceiling = costs.value[row, held] + doubt + price[held]
    for rival in range(columns):
        if rival != held and costs.value[row, rival] + price[rival] < ceiling:
            _complete_cost(state, row, rival, settings)
            if costs.value[row, rival] + price[rival] < ceiling:
                _complete_cost(state, row, held, settings)
                return False
    return True


@inlined
def _complete_cost(state: State, row: int, column: int, settings: Record) -> None:
    if state.costs.is_bound[row, column]:
        index = state.order[column]
        track, variance = state.tracks[index], state.costs.appearance_variance[row, column]
        addition = settings.appearance_weight * surprise(track, index, row, variance, state.memory)
        state.costs.value[row, column] += addition
        state.costs.is_bound[row, column] = 0
