"""Many small trial sets in little memory. A staircase has one for each trial, which are most of its data."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from stimuli.design import Design
from stimuli.scene import Scene
from stimuli.trial_set import TrialSet

Value = TypeVar("Value")


def compact_sets(sets: Iterable[TrialSet]) -> list[TrialSet]:
    """Equal sets, which share what they have in common. Paths that 32 bits hold exactly take only those."""
    known: dict[Hashable, Any] = {}

    def shared(key: Hashable, value: Value) -> Value:
        return known.setdefault(key, value)

    def of_scene(scene: Scene) -> Scene:
        narrow = scene.xy_deg.astype(np.float32)
        xy_deg = narrow if (narrow == scene.xy_deg).all() else scene.xy_deg
        time_s, ids = shared(scene.time_s.tobytes(), scene.time_s), shared(scene.object_ids, scene.object_ids)
        return replace(scene, xy_deg=xy_deg, time_s=time_s, object_ids=ids)

    def of_design(design: Design) -> Design:
        stated = shared(frozenset(design.model_fields_set), design.model_fields_set)
        values = {name: shared((name, value), value) for name, value in design}
        return Design.model_construct(stated, **values)

    return [
        replace(own, design=of_design(own.design), scenes={id_: of_scene(s) for id_, s in own.scenes.items()})
        for own in sets
    ]
