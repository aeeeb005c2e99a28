"""Territories: the parts of the screen, such as rings or quadrants, that objects never leave.

Someone who remembers the cue knows each target's territory without tracking, and guesses only there. A design
states its territories. For paths from a table they are found here, since one scene cannot show them: any
few paths leave gaps, but only a wall leaves the same gap in every scene.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from stimuli.reading.text import count
from stimuli.scene import FloatArray, IntArray, Scene

LEAST_SCENES = 4
"""Fewer scenes share a gap too often by accident. Those with the same paths count as one."""
_CELLS_DEG = 2.0 ** np.arange(-2, 8)
"""Each grid joins the last one's cells in fours. The coarsest has the screen's quadrants."""
_MOST_LEVELS = 12
"""A column with more is a measure, and among its many small pools one would share a gap by accident."""
_FIRST_LOOK = 16
_FRAMES = 100


def with_found_territories(
    scenes: Mapping[str, Scene], factors: Mapping[str, Mapping[str, object]] | None = None
) -> dict[str, Scene]:
    """The scenes, where they state no territories, with those that they share with others of as many objects.

    A table may mix rings with free motion. So scenes that have none in common are tried again for each level
    of each of their `factors`, which are by scene and default to the scenes' own.
    """
    levels = {name: (factors or {}).get(name, scene.factors) for name, scene in scenes.items()}
    found: dict[str, IntArray] = {}
    for factor in (None, *dict.fromkeys(factor for own in levels.values() for factor in own)):
        if len({own.get(factor or "") for own in levels.values()}) > _MOST_LEVELS:
            continue
        pools: dict[Hashable, list[Scene]] = {}
        for name, scene in scenes.items():
            if name not in found and scene.known_territory is None:
                pools.setdefault((len(scene.is_target), levels[name].get(factor or "")), []).append(scene)
        for pool in pools.values():
            found |= _shared_by(pool)
    return {**scenes, **{name: replace(scenes[name], known_territory=own) for name, own in found.items()}}


def territory_sizes(scenes: Mapping[str, Scene]) -> str:
    """Such as "3 territories of 2 or 6 objects in 40 scenes". Empty if all objects roam freely."""
    sizes = [np.bincount(scene.territory) for scene in scenes.values() if scene.territory.any()]
    if not sizes:
        return ""
    number, each = (" or ".join(map(str, np.unique(n))) for n in ([*map(len, sizes)], np.concatenate(sizes)))
    return f"{number} territories of {each} objects in {count(len(sizes), 'scene')}"


def _shared_by(pool: Sequence[Scene]) -> dict[str, IntArray]:
    """The finest division whose territories each hold as many objects, two or more, in every scene."""
    # A few scenes from all over the pool rule out most pools, and quickly.
    few = pool[:: max(1, len(pool) // _FIRST_LOOK)]
    if len(pool) < LEAST_SCENES or next(_divisions(few), None) is None:
        return {}
    if len({np.sort(_sampled_deg(scene), axis=1).tobytes() for scene in pool}) < LEAST_SCENES:
        return {}
    territory = next(_divisions(pool), ())
    return {scene.id: own for scene, own in zip(pool, territory, strict=False)}


def _sampled_deg(scene: Scene) -> FloatArray:
    return scene.xy_deg[np.linspace(0, len(scene.time_s) - 1, _FRAMES).astype(int)]


def _divisions(pool: Sequence[Scene]) -> Iterator[IntArray]:
    """(scenes, objects), from fine to coarse. Objects are joined wherever they visit one cell of a grid."""
    from scipy.sparse import coo_array, csgraph  # Slow to import, and a design states its territories.

    objects = len(pool[0].is_target)
    xy_deg = np.concatenate([_sampled_deg(scene) for scene in pool], axis=1).reshape(-1, 2)
    visitor = np.tile(np.arange(len(pool) * objects), _FRAMES)
    for cell_deg in _CELLS_DEG:
        x, y = np.floor(xy_deg / cell_deg).astype(int).T
        cell = len(pool) * objects + (x - x.min()) * (np.ptp(y) + 1) + y - y.min()
        visits = coo_array((np.ones(len(cell), bool), (visitor, cell)), shape=(cell.max() + 1,) * 2)
        joined = csgraph.connected_components(visits, directed=False)[1][: len(pool) * objects]
        territory = np.unique(joined, return_inverse=True)[1].reshape(len(pool), objects)
        if not territory.any():
            return
        if (np.sort(territory) == np.sort(territory[0])).all() and np.bincount(territory[0]).min() > 1:
            yield territory


def ending_nearest(scene: Scene, places_deg: FloatArray) -> IntArray:
    """For each target, a different object of its territory, which ends near that target's place."""
    from scipy.optimize import linear_sum_assignment  # Slow to import, and a session does not need it.

    apart_deg = np.linalg.norm(places_deg[:, None] - scene.xy_deg[-1], axis=2)
    elsewhere = scene.territory[scene.is_target, None] != scene.territory
    return linear_sum_assignment(apart_deg + elsewhere * apart_deg.sum())[1]
