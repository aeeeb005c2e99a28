"""All that one trial shows and asks."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from experiment.study.conditions import Condition
from experiment.study.procedure import Place, Procedure
from experiment.study.responses import Response
from experiment.study.section import Section
from stimuli.scene import FloatArray, Scene, share_clear_of, visible_share
from stimuli.scenery import Scenery
from stimuli.trial_set import TrialSet

_QUIET_START_S = 0.5
_PLACES_TRIED = 12


class Dot(Section):
    """A probe dot, as planned."""

    scene_time_s: float
    place: Place
    object: int | None
    """The object that it moves with, if any."""
    x_deg: float
    """Where it appears."""
    y_deg: float

    def place_deg(self, scene: Scene, time_s: float) -> tuple[float, float]:
        x, y = (self.x_deg, self.y_deg) if self.object is None else scene.positions_at(time_s)[self.object]
        return x, y


@dataclass(frozen=True, eq=False)
class Task:
    """One trial, ready to be shown."""

    scene: Scene
    trial_set: TrialSet
    """The set that has the scene and its pictures. A staircase's scene is a set of its own."""
    condition: Condition
    response: Response
    cue_deg: FloatArray | None = None
    """(frames, 2): in guided viewing, where gaze is meant to be."""
    dots: tuple[Dot, ...] = ()

    @property
    def procedure(self) -> Procedure:
        return self.condition.procedure

    @property
    def scene_at_answer(self) -> Scene:
        """Without its pictures, if they are hidden by then."""
        return replace(self.scene, pictures=()) if self.procedure.hide_pictures else self.scene

    @property
    def scenery(self) -> Scenery:
        condition, dot_deg = self.condition, self.procedure.probe_dots.size_deg if self.dots else 0
        return Scenery(self.scene, condition.display.palette, dot_deg, condition.words.label)

    @property
    def goal_deg(self) -> FloatArray | None:
        """(frames, 2): where gaze is meant to be. None in free viewing."""
        return np.zeros((len(self.scene.time_s), 2)) if self.procedure.viewing == "fixed" else self.cue_deg

    @property
    def cross_deg(self) -> FloatArray | None:
        """(frames, 2): where the cross is drawn during the motion, which is ahead of `goal_deg`."""
        if (goal_deg := self.goal_deg) is None:
            return None
        time_s = self.scene.time_s
        return goal_deg[time_s.searchsorted(time_s + self.procedure.gaze_cue_lead_s + 1e-6) - 1]

    @property
    def asked(self) -> int:
        """How many answers the response takes."""
        return self.response.asked(self.scene.load)

    @property
    def labels(self) -> dict[int, int]:
        """Where targets have labels, the rank of each one's."""
        targets = np.flatnonzero(self.scene.is_target).tolist() if self.response.labelled else []
        return {index: rank for rank, index in enumerate(targets)}


def draw_dots(scene: Scene, procedure: Procedure, rng: np.random.Generator) -> tuple[Dot, ...]:
    """Dots at random moments, each with its own time for an answer, and where possible in plain view."""
    settings = procedure.probe_dots
    if not settings.count:
        return ()
    # The last frame begins before the motion ends, so dots that fill a trial would fall short by a frame.
    slack_s = max(0.0, slack_for_dots_s(procedure, float(scene.time_s[-1])))
    onsets_s = np.sort(rng.uniform(0, slack_s, settings.count)) + settings.within_s * np.arange(
        settings.count
    )
    frames = scene.time_s.searchsorted(_QUIET_START_S + onsets_s)
    places = rng.permutation(np.resize(rng.permutation(len(settings.places)), settings.count))
    visible = visible_share(scene)
    return tuple(
        _dot(scene, frame, settings.places[place], visible[frame], rng)
        for frame, place in zip(frames.tolist(), places.tolist(), strict=True)
    )


def slack_for_dots_s(procedure: Procedure, duration_s: float) -> float:
    """The time that is left once each dot has its own."""
    return duration_s - _QUIET_START_S - procedure.probe_dots.count * procedure.probe_dots.within_s


def _dot(scene: Scene, frame: int, place: Place, visible: NDArray, rng: np.random.Generator) -> Dot:
    xy_deg, index = scene.xy_deg[frame], None
    if place == "background":
        # Between two objects, so that it is about as far from gaze as they are.
        first, second = xy_deg[rng.integers(len(xy_deg), size=(2, _PLACES_TRIED))]
        tried_deg = (first + second) / 2 + rng.normal(0, scene.size_deg.max(), first.shape)
        tried_deg = tried_deg.clip(scene.xy_deg.min(axis=(0, 1)), scene.xy_deg.max(axis=(0, 1)))
        gap_deg = np.linalg.norm(tried_deg[:, None] - xy_deg, axis=2).min(axis=1)
        clear = share_clear_of(scene.occluder, tried_deg, scene.size_deg.max(axis=0))
        x_deg, y_deg = tried_deg[(clear * np.minimum(gap_deg, 2 * scene.size_deg.max())).argmax()]
    else:
        candidates = rng.permutation(np.flatnonzero(scene.is_target == (place == "target")))
        index = int(candidates[visible[candidates].round(3).argmax()])
        x_deg, y_deg = xy_deg[index]
    return Dot(scene_time_s=scene.time_s[frame], place=place, object=index, x_deg=x_deg, y_deg=y_deg)
