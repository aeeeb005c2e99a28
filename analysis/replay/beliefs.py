"""One trial as the model saw it: a run's beliefs over time, and the moments at which they swapped."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.cohorts.cohort import Cohort
from analysis.errors import AnalysisError
from analysis.reading.raw import ProbeDot
from analysis.running.models import choose_model
from analysis.simulation import scene_seed
from calibration.frames import FrameGaze
from experiment.study.model_input import stimuli_for
from experiment.study.responses import Answer, MarkAll, Response, right_answers
from model.interface import Model
from model.registry import ModelLike, track
from model.stimulus import Mask
from model.tracking import LASTING_S, Beliefs
from stimuli.reading.text import some_of
from stimuli.scene import FloatArray, Scene
from stimuli.trial_set import Picture

SwapKind = Literal["lost", "regained", "exchanged"]


@dataclass(frozen=True)
class Swap:
    """A belief left one object for another. `belief` counts the targets, and objects are indices."""

    time_s: float
    belief: int
    left: int
    took: int
    kind: SwapKind
    """From a target to a nontarget, back again, or between two of a kind."""


@dataclass(frozen=True, eq=False)
class Run:
    """One of the model's runs, with a belief for each target, or none if the model only answers."""

    number: int
    """From 1."""
    time_s: FloatArray
    """(steps,)"""
    xy_deg: FloatArray
    """(steps, targets, 2), NaN once a belief is given up."""
    sd_deg: FloatArray
    """(steps, targets)"""
    assigned: NDArray[np.integer]
    """(steps, targets): the object that each belief observed, or -1."""
    chosen: NDArray[np.integer]
    swaps: list[Swap]
    summary: str
    """How this run scored, beside all of them."""
    gaze: FrameGaze | None = None
    """Where it looked, if it chose for itself."""

    @property
    def dropped_s(self) -> dict[int, float]:
        """When each belief that was given up was first missing."""
        gone = np.isnan(self.xy_deg[..., 0]).T
        return {belief: self.time_s.item(own.argmax()) for belief, own in enumerate(gone) if own.any()}


@dataclass(frozen=True, eq=False)
class Replay:
    """All that is drawn of a trial. Without usable gaze the model is not run."""

    title: str
    label: str
    """Empty for real data."""
    outcome: str
    scene: Scene
    pictures: dict[str, Picture]
    arena_deg: tuple[float, float]
    credit: str
    gaze: FrameGaze | None
    selected: tuple[int, ...] | None
    run: Run | None
    gaze_name: str = "Gaze (faint in a blink)"
    question: Response = field(default_factory=MarkAll)
    mask: Mask | None = None
    paths_deg: Mapping[str, FloatArray] = field(default_factory=dict)
    """For each frame, the "cue" or fixation cross, and the centre of the "mask"."""
    dots: tuple[ProbeDot, ...] = ()
    clicked_deg: tuple[float, float] | None = None
    """Where the answer was a place."""

    @property
    def clicks_deg(self) -> FloatArray:
        """(clicks, 2): the objects or the place that the participant clicked."""
        if self.clicked_deg:
            return np.array([self.clicked_deg])
        return self.scene.xy_deg[-1, list(self.selected or ())]


def find_trial(cohort: Cohort, trial: str | None) -> int:
    """The row of a trial among one participant's: the one named, or else the first."""
    trials = cohort.trials["trial"].tolist()
    if trial is not None and trial not in trials:
        participant = cohort.trials["participant"].iloc[0]
        raise AnalysisError(
            f"Participant {participant} has no trial {trial!r}. Choose from {some_of(trials)}."
        )
    return 0 if trial is None else trials.index(trial)


def replay_trial(
    cohort: Cohort,
    row: int,
    *,
    model: ModelLike | None = None,
    runs: int = 100,
    seed: int = 0,
    run: int | None = None,
) -> Replay:
    """Track one row of the cohort on the same noise as `simulate`, and keep one run.

    `run` counts from 1. The default is the first of those whose score is nearest to the mean.
    """
    if run is not None and not 1 <= run <= runs:
        raise AnalysisError(f"There is no run {run} among {runs}. Choose from 1 to {runs}, or raise --runs.")
    trial, chosen = cohort.trials.iloc[row], choose_model(cohort.study.model, model)
    scene, gaze, trial_set = cohort.scenes[trial["scene"]], cohort.gaze[row], cohort.trial_set
    alone, key = cohort.subset([row]).seen_by(chosen), (trial["participant"], trial["trial"])
    [question], [mask], paths_deg = alone.questions(), alone.masks(), dict(cohort.paths_deg.get(key, {}))
    if trial.get("gaze_rule") == "fixed":
        paths_deg["cue"] = np.zeros((len(scene.time_s), 2))
    shown = _run(alone, scene, gaze, chosen, runs, seed, run) if gaze and question.asked(scene.load) else None
    if alone.looks_itself[0]:
        gaze = shown.gaze if shown else None
    if mask and gaze and (cohort.policy or "mask" not in paths_deg):
        paths_deg["mask"] = gaze.xy_deg
    answer = question.answer_in(trial.to_dict(), cohort.selected[row] or cohort.picked.get(key)) or Answer()
    outcome = f"The participant {_score(trial, question, scene)}."
    if trial.get("dots_shown", 0) > 0:
        outcome += f" They saw {trial.get('dot_hits', 0):g} of {trial['dots_shown']:g} probe dots."
    return Replay(
        title=f"Participant {trial['participant']}, trial {trial['trial']}, scene {scene.id}",
        label=alone.label,
        outcome=outcome + ("" if cohort.gaze[row] else f" No model run: {trial['gaze_status']}."),
        scene=scene,
        pictures=trial_set.pictures if trial_set else {},
        arena_deg=trial_set.design_of(scene.id).arena_deg if trial_set else _arena_deg(cohort, scene),
        credit=trial_set.credit if trial_set else "",
        gaze=gaze,
        selected=answer.selected or None,
        run=shown,
        gaze_name="Where the model looks" if cohort.policy else Replay.gaze_name,
        question=question,
        mask=mask,
        paths_deg=paths_deg,
        dots=cohort.dots.get(key, ()),
        clicked_deg=answer.clicked_deg,
    )


def _score(trial: pd.Series, question: Response, scene: Scene) -> str:
    if np.isnan(right := trial["n_correct"]):
        return "has no response" if question.given_as else "only watched"
    if question.probed is not None:
        probed = "target" if scene.is_target[question.probed] else "nontarget"
        return f"was {'right' if right else 'wrong'} about a {probed}"
    return f"{'identified' if question.labelled else 'found'} {right:g} of {scene.load}"


def find_swaps(time_s: FloatArray, assigned: NDArray[np.integer], is_target: NDArray[np.bool_]) -> list[Swap]:
    """Changes of object, in order, that are seen for `LASTING_S` or last to the end.

    Where two objects are close, noise flips a belief between them for a step or two; that is no swap. Nor
    is a gap in which the belief sees nothing, as behind the occluder.
    """
    swaps, step_s = [], time_s[1] - time_s[0] if len(time_s) > 1 else LASTING_S
    for belief, held in enumerate(np.flatnonzero(is_target)[: assigned.shape[1]].tolist()):
        seen = assigned[:, belief] >= 0
        objects, seen_s = assigned[seen, belief], time_s[seen]
        changes = np.flatnonzero(np.diff(objects, prepend=-1))
        lasted_s = np.diff(changes, append=np.inf) * step_s
        for change in changes[lasted_s >= LASTING_S - 1e-6]:
            if (took := int(objects[change])) != held:
                swaps.append(Swap(float(seen_s[change]), belief, held, took, _kind(*is_target[[held, took]])))
                held = took
    return sorted(swaps, key=lambda swap: swap.time_s)


def _kind(left_a_target: bool, took_a_target: bool) -> SwapKind:
    if left_a_target == took_a_target:
        return "exchanged"
    return "lost" if left_a_target else "regained"


def _run(
    cohort: Cohort, scene: Scene, gaze: FrameGaze, model: Model, runs: int, seed: int, number: int | None
) -> Run:
    """For a cohort of one trial."""
    stimulus = stimuli_for({scene.id: scene}, cohort.trial_set, model, cohort.study.display)[scene.id]
    stimulus, [question] = replace(stimulus, mask=cohort.masks()[0]), cohort.questions()
    given = None if cohort.looks_itself[0] else gaze.xy_deg
    tracking = track(stimulus, given, model, runs=runs, seed=scene_seed(seed, scene.id), beliefs=True)
    beliefs, n_correct = tracking.beliefs, right_answers([question], tracking)[0]
    if beliefs is None:
        none = np.empty((1, runs, 2, 0), np.int8)
        beliefs = Beliefs(scene.time_s[[0, -1]], np.empty((*none.shape, 2)), none.astype(float), none)
    index = number - 1 if number else int(np.abs(n_correct - n_correct.mean()).argmin())
    verb = "identified" if question.labelled else "found"
    score = f"{verb} {n_correct[index]} in this run, and {n_correct.mean():.2f} on average over {runs} runs"
    if question.probed is not None:
        verdict = "right" if n_correct[index] else "wrong"
        score = f"was {verdict} in this run, and right in {n_correct.sum()} of {runs}"
    return Run(
        number=index + 1,
        time_s=beliefs.time_s,
        xy_deg=beliefs.xy_deg[0, index],
        sd_deg=beliefs.sd_deg[0, index],
        assigned=beliefs.assigned[0, index],
        chosen=tracking.chosen[0, index],
        swaps=find_swaps(beliefs.time_s, beliefs.assigned[0, index], scene.is_target),
        summary=f"The model ({model.name}) {score}.",
        gaze=None if tracking.gaze_deg is None else FrameGaze(tracking.gaze_deg[index], gaze.imputed),
    )


def _arena_deg(cohort: Cohort, scene: Scene) -> tuple[float, float]:
    """Plain tables do not give the arena: take the centred one that holds every object."""
    if cohort.design:
        return cohort.design.arena_deg
    width, height = 2 * np.abs(scene.xy_deg).max(axis=(0, 1)) + 3 * scene.size_deg.max()
    return float(width), float(height)
