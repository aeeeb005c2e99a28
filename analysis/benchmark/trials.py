"""Let a model do a study's trials as a participant would: with its gaze rule, and its question."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from analysis.replication.cells import Combination
from analysis.replication.measures import Responses
from experiment.study.gaze_cue import cue_path
from experiment.study.model_input import stimuli_for
from experiment.study.responses import Response, right_answers
from model.interface import Model
from model.policies import centroid_gaze
from model.registry import track
from model.stimulus import FloatArray, Stimulus
from model.tracking import Beliefs, Tracking
from stimuli.errors import StimulusError
from stimuli.generation import generate
from stimuli.scene import Scene
from stimuli.trial_set import TrialSet


class CannotAnswer(Exception):
    """The model lacks what a finding measures. The message says what."""


@dataclass(frozen=True, eq=False)
class Participant:
    """A model in one study."""

    model: Model
    needs: frozenset[str]
    """The fields of `Responses` that are measured."""
    seed: int
    most_runs: int = 32
    """Scenes differ more than runs do, so further time is better spent on scenes."""

    def __post_init__(self) -> None:
        if "gaze_deg" in self.needs and not self.model.chooses_gaze:
            raise CannotAnswer("It does not choose where to look.")

    def sees_pictures(self, shown: Combination) -> bool:
        return shown.design.objects.kind == "pictures" and self.model.embedding is not None

    def _model_for(self, shown: Combination) -> Model:
        return self.model if self.sees_pictures(shown) else self._for_identical_objects

    @cached_property
    def _for_identical_objects(self) -> Model:
        return self.model.for_identical_objects

    def do(
        self, shown: Combination, batch: int, scenes: int, speeds: Sequence[float] = ()
    ) -> list[Responses]:
        """New scenes at each of the speeds. A batch has the same paths in all combinations that allow it."""
        made = new_scenes(shown, 1000 * self.seed + batch, scenes, speeds)
        return self.do_set(shown, made, made.scenes)

    def do_set(self, shown: Combination, trial_set: TrialSet, scenes: dict[str, Scene]) -> list[Responses]:
        """These scenes of the set."""
        try:
            stimuli = stimuli_for(scenes, trial_set, self._model_for(shown), shown.condition.display)
        except StimulusError as error:  # Only the embedding raises it, where its network is not installed.
            raise CannotAnswer(str(error)) from None
        return [
            self.trial(shown, trial_set, scenes[name], stimulus, number)
            for number, (name, stimulus) in enumerate(stimuli.items())
        ]

    def trial(
        self, shown: Combination, trial_set: TrialSet, scene: Scene, stimulus: Stimulus, number: int
    ) -> Responses:
        model, procedure, locates = (
            self._model_for(shown),
            shown.condition.procedure,
            "located_deg" in self.needs,
        )
        gaze_deg = instructed_gaze(shown, scene, trial_set, model)
        if gaze_deg is None and not model.chooses_gaze:
            gaze_deg = centroid_gaze(stimulus)
        tracking = track(
            replace(stimulus, mask=procedure.mask) if procedure.mask else stimulus,
            gaze_deg,
            model,
            runs=min(model.default_runs, self.most_runs),
            seed=(self.seed, trial_set.design.seed, number),
            beliefs=locates,
            threads=1,
        )
        if locates and tracking.beliefs is None:
            raise CannotAnswer("It does not say where it takes the targets to be.")
        [chosen], nothing = tracking.chosen, np.empty(0)
        return Responses(
            scene,
            expected_accuracy(procedure.question, tracking, scene),
            chosen,
            _located_deg(tracking.beliefs, scene) if tracking.beliefs else nothing,
            nothing if tracking.gaze_deg is None else tracking.gaze_deg,
        )


def _located_deg(beliefs: Beliefs, scene: Scene) -> FloatArray:
    """(runs, targets, 2): as far from where the targets end as the last beliefs were from them at the time.

    A model's trial ends at its last sample. The frames after that depend on the duration, and are no lag.
    """
    unseen_deg = scene.xy_deg[-1] - scene.positions_at(beliefs.time_s[-1:])[0]
    return beliefs.xy_deg[0, :, -1] + unseen_deg[scene.is_target]


def new_scenes(
    shown: Combination, seed: int, scenes: int, speeds: Sequence[float] = (), prefix: str = ""
) -> TrialSet:
    changes = {"seed": seed, "scenes_per_condition": scenes, "practice_scenes": 0, "repeats": ()}
    at = {shown.design.speed_name: tuple(speeds)} if len(speeds) else {}
    return generate(shown.design.model_copy(update=changes | at), prefix=prefix)


def instructed_gaze(shown: Combination, scene: Scene, trial_set: TrialSet, model: Model) -> FloatArray | None:
    """(frames, 2): where the study tells the eyes to be. None in free viewing."""
    if (viewing := shown.condition.procedure.viewing) == "guided":
        return cue_path(scene, shown.condition, trial_set, model)
    return np.zeros((len(scene.time_s), 2)) if viewing == "fixed" else None


def expected_accuracy(response: Response, tracking: Tracking, scene: Scene) -> float:
    """Over the runs under one gaze, and over every object that the question could be about."""
    if not response.about_one:
        return right_answers([response], tracking).mean() / response.asked(scene.load)
    kinds = [scene.is_target]
    if response.given_as == "said_target":  # Half of the probes are on nontargets that could be mistaken.
        kinds.append(~scene.is_target & np.isin(scene.territory, scene.territory[scene.is_target]))
    scores = [
        right_answers([replace(response, probed=each) for each in np.flatnonzero(kind)], tracking).mean()
        for kind in kinds
    ]
    return float(np.mean(scores))
