"""Which parts of the arena hold the targets (Alvarez & Cavanagh 2005).

A group is the objects of one region or one orbit. Objects are numbered group by group.
"""

import numpy as np
from numpy.typing import NDArray

from stimuli.design import Design
from stimuli.design_settings import Condition


def grouped_targets(
    design: Design, condition: Condition, turn: int, rng: np.random.Generator
) -> NDArray[np.bool_]:
    """Deal the targets out over the groups that the condition allows. `turn` alternates side or row."""
    centres_deg, spread = design.group_centres_deg, condition.target_regions
    left, right = design.groups_by_side
    if spread == "even":
        groups = rng.permutation(len(centres_deg))
    elif spread == "bilateral":
        # Half of the mirror pairs, so that as many groups hold targets as in a unilateral scene.
        groups = np.roll(np.column_stack([left, right]), turn, axis=0)[: (len(left) + 1) // 2].ravel()
    else:
        on_left = spread == "left" or (spread == "unilateral" and turn % 2 == 0)
        groups = rng.permutation(left if on_left else right)
    counts = np.bincount(np.resize(groups, condition.load), minlength=len(centres_deg))
    each = design.n_objects(condition.load) // len(centres_deg)
    return np.concatenate([rng.permutation(each) < count for count in counts])
