"""From a design to its trial set."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from pydantic import ValidationError

from stimuli.blanks import draw_blanks, steps_through
from stimuli.design import Design
from stimuli.design_settings import Condition, Similarity
from stimuli.errors import StimulusError
from stimuli.library import Library
from stimuli.orbits import orbit_paths
from stimuli.paths import DECIMALS, draw_paths, region_paths
from stimuli.pictures import open_library
from stimuli.progress import progress
from stimuli.regions import grouped_targets
from stimuli.repeats import with_repeats
from stimuli.scene import Occluder, Scene
from stimuli.trial_set import TrialSet

# Separate random streams: a change of look leaves the paths alone, and one of practice the main scenes.
_MAIN, _PRACTICE = range(2)
_PATHS, _TARGETS, _PICTURES, _BAR, _BLANKS, _SIDE, _CELL = range(7)


def generate(design: Design, *, prefix: str = "") -> TrialSet:
    """Every scene of a design, from `design.seed` or its trajectories. Ids start with `prefix`.

    A study's `conditions` can change its design. For the scenes of such a study, use the `generate` command.

    >>> trial_set = generate(Design(load=4, speed_deg_s=[4, 8], scenes_per_condition=1))
    >>> trial_set.scenes["s002"].factors, trial_set.scenes["s002"].xy_deg.shape
    ({'load': 4, 'speed_deg_s': 8.0}, (600, 8, 2))
    """
    if design.trajectories:
        from stimuli.reading.own_scenes import own_scenes  # pandas is slow to import.

        groups = own_scenes(design)
        library = _library(design, max(len(scene.is_target) for group in groups for scene in group))
    else:
        library = _library(design, design.n_objects(max(design.load)))
        groups = _drawn_scenes(design)
    scenes, practice = (
        [
            _dressed(replace(scene, id=prefix + scene.id), design, library, part, index)
            for index, scene in enumerate(groups[part])
        ]
        for part in (_MAIN, _PRACTICE)
    )
    scenes = [shown for scene in scenes for shown in with_repeats(scene, design.repeats)]
    if len({scene.id for scene in scenes + practice}) < len(scenes + practice):
        raise StimulusError(
            f"{design.trajectories}: a scene has the id that a repeat of another gets (r1, r2, … at its "
            "end). Rename it."
        )
    return _trial_set(design, scenes, practice, library)


def generate_one(
    design: Design,
    scene_id: str,
    seed: int,
    speed: float | None = None,
    levels: Mapping[str, object] | None = None,
) -> TrialSet:
    """One new scene, the same for the same arguments, as a set of its own that holds its pictures.

    `speed` is in the unit of `design.speed_name`. `levels` fixes other factors, such as `{"load": 4}`, and
    chance picks the rest. A session stores the result with `packed`.

    >>> generate_one(Design(), "a01", seed=7, speed=6.5, levels={"load": 4}).scenes["a01"].factors
    {'load': 4, 'speed_deg_s': 6.5}
    """
    if design.trajectories:
        raise StimulusError(
            "New scenes cannot be made from trajectories. Remove that, or the adaptive speed."
        )
    own_seed = int.from_bytes(hashlib.sha256(f"{seed} {scene_id}".encode()).digest()[:7], "big")
    changes = {"seed": own_seed, "scenes_per_condition": 1, "practice_scenes": 0, "repeats": ()}
    try:
        own = Design(**design.model_dump() | changes | ({} if speed is None else {design.speed_name: speed}))
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise StimulusError(f"No scene can be made at {design.speed_name} {speed}: {cause}") from None
    wanted = (levels or {}).items()
    cells = [cell for cell in own.conditions() if all(getattr(cell, k, None) == v for k, v in wanted)]
    if not cells:
        raise StimulusError(f"The design has no condition with {dict(wanted)}. Choose among its levels.")
    scene = _scene(own, cells[_stream(own, _MAIN, _CELL, 0).integers(len(cells))], _MAIN, 0, scene_id)
    library = _library(own, own.n_objects(max(own.load)))
    return _trial_set(own, [_dressed(scene, own, library, _MAIN, 0)], [], library)


def _library(design: Design, most_objects: int) -> Library | None:
    return open_library(design, most_objects) if design.objects.kind == "pictures" else None


def _trial_set(
    design: Design, scenes: list[Scene], practice: list[Scene], library: Library | None
) -> TrialSet:
    shown = sorted({key for scene in scenes + practice for key in scene.pictures})
    return TrialSet(
        design=design,
        scenes={scene.id: scene for scene in scenes},
        practice={scene.id: scene for scene in practice},
        pictures={key: library.picture(key) for key in shown} if library else {},
        credit=library.credit if library else "",
    )


def _drawn_scenes(design: Design) -> tuple[list[Scene], list[Scene]]:
    conditions = [condition for condition in design.conditions() for _ in range(design.scenes_per_condition)]
    digits = max(3, len(str(len(conditions))))
    # The densest scenes first, so that a design that cannot be made is refused at once.
    order = sorted(range(len(conditions)), key=lambda i: _difficulty(conditions[i]), reverse=True)
    made = {
        i: _scene(design, conditions[i], _MAIN, i, f"s{i + 1:0{digits}}")
        for i in progress(order, "Generating scenes")
    }
    practice = [
        _scene(design, condition, _PRACTICE, i, f"p{i + 1:03}")
        for i, condition in enumerate(_practice_conditions(design))
    ]
    return [made[i] for i in range(len(conditions))], practice


def _difficulty(condition: Condition) -> tuple[float, ...]:
    return condition.load, condition.occlusion, condition.blank_s, condition.speed_deg_s


def _practice_conditions(design: Design) -> list[Condition]:
    """Evenly spaced from the easiest condition to the hardest."""
    conditions = sorted(design.conditions(), key=_difficulty)
    return [conditions[round(at)] for at in np.linspace(0, len(conditions) - 1, design.practice_scenes)]


def _stream(design: Design, part: int, purpose: int, number: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(design.seed, spawn_key=(part, purpose, number)))


def _scene(design: Design, condition: Condition, part: int, index: int, scene_id: str) -> Scene:
    def stream(purpose: int, number: int = index) -> np.random.Generator:
        return _stream(design, part, purpose, number)

    n_objects = design.n_objects(condition.load)
    # A condition's scenes alternate the bar's orientation and the targets' side; chance decides the first.
    condition_index, turn = divmod(index, design.scenes_per_condition)
    vertical = bool((stream(_BAR, condition_index).integers(2) + turn) % 2)
    occluder = _bars(design, condition.occlusion, vertical)
    if design.group_centres_deg:
        first = int(stream(_SIDE, condition_index).integers(2 * len(design.group_centres_deg)))
        is_target = grouped_targets(design, condition, first + turn, stream(_TARGETS))
    else:
        is_target = stream(_TARGETS).permutation(n_objects) < condition.load

    blank = draw_blanks(design, condition.blank_s, stream(_BLANKS))
    step = steps_through(blank, condition.blank_motion)
    n_steps = int(step[-1]) + 1
    if condition.motion == "orbit":
        xy_deg = orbit_paths(design, condition, n_steps, stream(_PATHS))
    elif design.regions != "none":
        xy_deg = region_paths(design, condition, n_steps, stream(_PATHS))
    else:
        xy_deg = draw_paths(design, condition, occluder, stream(_PATHS), (n_steps, n_objects))

    return Scene(
        id=scene_id,
        time_s=np.arange(design.n_frames) / design.frame_rate_hz,
        xy_deg=xy_deg[step],
        is_target=is_target,
        object_ids=tuple(f"{i + 1:02}" for i in range(n_objects)),
        factors=design.factors(condition),
        occluder=occluder,
        visible=np.repeat(~blank[:, None], n_objects, axis=1) if blank.any() else None,
        known_territory=np.array(design.territory(n_objects)),
    )


def _dressed(scene: Scene, design: Design, library: Library | None, part: int, index: int) -> Scene:
    """The scene with its objects' sizes and pictures."""
    pictures: tuple[str, ...] = ()
    shape = np.ones((len(scene.is_target), 2))
    if library:
        level = scene.factors.get("similarity", design.similarity[0])
        similarity: Similarity = "same" if level == "same" else "random"
        pictures = library.choose(len(shape), similarity, _stream(design, part, _PICTURES, index))
        shape = np.array([library.picture(key).shape[1::-1] for key in pictures])
    size_deg = (design.objects.size_deg * shape / shape.max(axis=1, keepdims=True)).round(DECIMALS)
    return replace(scene, size_deg=size_deg, pictures=pictures)


def _bars(design: Design, share: float, vertical: bool) -> Occluder | None:
    if not share:
        return None
    (width_deg, height_deg), count = design.arena_deg, design.occluders
    across_deg = width_deg if vertical else height_deg
    bar_deg, gap_deg = share * across_deg / count, (1 - share) * across_deg / (count + 1)
    offsets_deg = [round((i - (count - 1) / 2) * (bar_deg + gap_deg), DECIMALS) for i in range(count)]
    if vertical:
        return Occluder(bar_deg, height_deg, tuple((offset, 0.0) for offset in offsets_deg))
    return Occluder(width_deg, bar_deg, tuple((0.0, offset) for offset in offsets_deg))
