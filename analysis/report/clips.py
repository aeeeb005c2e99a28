"""A few trials for the page to show: its opening pictures and its player."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.cohorts.cohort import Cohort
from analysis.replay.beliefs import Replay, replay_trial
from analysis.replay.shown import PROBE_DOT_DEG, shown_at
from analysis.report.evidence import Evidence
from analysis.report.wording import capital
from analysis.statistics.design import factor_title, level_text
from stimuli.film import Film, film_of
from stimuli.scene import IntArray, Scene
from stimuli.scenery import Moment, Palette, Scenery

PALETTE = Palette("#1b1e24", "#aab2c0", "#ffe000", "#444a55", see_through_opacity=0.7)
"""As in the page's key."""
_MASK_EDGE = "#3ddc97"
RATE_HZ = 30
MOST_FRAMES = 900
MOST_CLIPS = 4
STILL_S = 4.0
"""The opening picture shows this much of a trial. More would be a tangle."""
_QUANTILES = {"A typical trial": 0.5, "A good trial": 0.95, "A poor trial": 0.05}


@dataclass(frozen=True)
class Clip:
    """One trial as plain lists, in degrees with y down, as SVG has it."""

    name: str
    title: str
    condition: str
    outcome: str
    question: str
    arena: list[float]
    film: Film
    """What was on the screen, frame by frame."""
    stills: Film
    """The three opening pictures: the cue, the motion, and the answer."""
    trails: list[list[list[float]]]
    """(objects, frames, 2): the way that each came to the second of those."""
    ends: list[list[float]]
    """(objects, 2)"""
    size: float
    """The longest side of any object."""
    boxes: bool
    """Whether the objects were pictures, which the page draws as their boxes."""
    is_target: list[bool]
    time_s: list[float]
    gaze: list[list[float]]
    """(frames, 2), or empty."""
    cross: bool
    mask: bool
    beliefs: list[list[list[float]]]
    """For each frame and each belief still held: x, y, SD, and the object that it follows or -1."""
    clicks: list[list[float]]
    """(clicks, 2): the participant's."""
    chosen: list[int]
    losses: list[dict[str, Any]]
    """For each missed target: its `times` (low, likeliest, high), a `text`, and the two objects' `paths`."""

    @property
    def still_frames(self) -> int:
        """The frames of the opening picture."""
        return int(np.searchsorted(self.time_s, STILL_S, "right"))

    def for_player(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("stills", "trails")}


def example_clips(evidence: Evidence, losses: pd.DataFrame | None = None) -> list[Clip]:
    """A typical trial of each kind of viewing, or else a typical, a good and a poor one, with its losses."""
    trials = evidence.trials
    for needed in ("model_accuracy", "accuracy"):
        trials = trials.dropna(subset=needed) if trials[needed].notna().any() else trials
    rows: dict[int, str] = {}
    if factor := evidence.layout.gaze_set_by:
        for level, own in list(trials.groupby(factor))[:MOST_CLIPS]:
            rows[_at_quantile(own, 0.5)] = f"{factor_title(factor).capitalize()}: {level_text(level)}"
        # The picture should show a scanpath, so the trial with the widest gaze goes first.
        spread_deg = trials.get("rms_deg", trials["load"])
        rows = dict(sorted(rows.items(), key=lambda item: -spread_deg[item[0]]))
    else:
        for name, quantile in _QUANTILES.items():
            rows.setdefault(_at_quantile(trials, quantile), name)
        if trials["accuracy"].nunique() < 2:
            rows = {row: f"Example {number}" for number, row in enumerate(rows, start=1)}
    return [
        _clip(
            name,
            _condition(evidence.cohort, row),
            replay_trial(evidence.cohort, row, model=evidence.model, runs=evidence.runs, seed=evidence.seed),
            [] if losses is None else losses[losses["row"] == row].sort_values("time_s").to_dict("records"),
        )
        for row, name in rows.items()
    ]


def _condition(cohort: Cohort, row: int) -> str:
    """The trial's own levels, and not the bands that the statistics may put them in."""
    levels = {name: cohort.trials[name].iloc[row] for name in cohort.factors}
    return " ".join(
        f"{capital(factor_title(name, unit=True))}: {f'{level:.4g}' if isinstance(level, float) else level}."
        for name, level in levels.items()
        if pd.notna(level) and (name == "load" or cohort.trials[name].nunique(dropna=False) > 1)
    )


def _at_quantile(trials: pd.DataFrame, quantile: float) -> int:
    """The trial at this rank of accuracy. Of those that tie, the same rank of the model's accuracy."""
    if "gaze_loss" in trials:
        trials = trials[~(trials["gaze_loss"] > trials["gaze_loss"].median())]
    score = trials["accuracy"].fillna(0)
    tied = trials[score == score.quantile(quantile, interpolation="nearest")].sort_values("model_accuracy")
    return int(tied.index[round(quantile * (len(tied) - 1))])


def _clip(name: str, condition: str, replay: Replay, losses: list[dict[str, Any]]) -> Clip:
    scene, run = replay.scene, replay.run
    count = np.clip(round(np.ptp(scene.time_s) * RATE_HZ) + 1, 2, MOST_FRAMES)
    frames = np.unique(np.linspace(0, len(scene.time_s) - 1, count).round().astype(int))
    time_s, beliefs = scene.time_s[frames], []
    for step in (np.searchsorted(run.time_s, time_s + 1e-6) - 1).clip(0) if run else ():
        assert run
        held = np.column_stack([run.xy_deg[step] * (1, -1), run.sd_deg[step], run.assigned[step]])
        beliefs.append(_rounded(held[np.isfinite(held).all(axis=1)]))
    scenery = Scenery(scene, PALETTE, PROBE_DOT_DEG if replay.dots else 0)
    moments = [shown_at(replay, moment) for moment in time_s]
    still = int(np.searchsorted(time_s - time_s[0], STILL_S, "right"))
    # The opening pictures are small, so their objects are at least this large.
    large = replace(scene, size_deg=np.maximum(scene.size_deg, max(replay.arena_deg) / 40))
    stills = [
        Moment(scene.xy_deg[frames[index]], cued=cued, see_through=True)
        for index, cued in ((0, True), (still - 1, False), (-1, True))
    ]
    return Clip(
        name=name,
        title=replay.title,
        condition=condition,
        outcome=f"{replay.outcome} {run.summary if run else ''}".strip(),
        question=replay.question.caption,
        arena=_rounded(replay.arena_deg),
        film=film_of(scenery.drawing(_with_edge(moment)) for moment in moments),
        stills=film_of(map(Scenery(large, PALETTE).drawing, stills)),
        trails=_rounded(scene.xy_deg[frames[int(0.75 * still) : still]].swapaxes(0, 1) * (1, -1)),
        ends=_rounded(scene.xy_deg[-1] * (1, -1)),
        size=_rounded(scene.size_deg.max()),
        boxes=bool(scene.pictures),
        is_target=scene.is_target.tolist(),
        time_s=_rounded(time_s - time_s[0]),
        gaze=_rounded(replay.gaze.xy_deg[frames] * (1, -1)) if replay.gaze else [],
        cross="cue" in replay.paths_deg,
        mask=replay.mask is not None,
        beliefs=beliefs,
        clicks=_rounded(replay.clicks_deg * (1, -1)),
        chosen=run.chosen.tolist() if run else [],
        losses=[_loss_mark(scene, frames, loss) for loss in losses],
    )


def _loss_mark(scene: Scene, frames: IntArray, loss: dict[str, Any]) -> dict[str, Any]:
    low, likeliest, high = times = [loss[f"time_s{end}"] - scene.time_s[0] for end in ("_low", "", "_high")]
    objects = [index for index in (loss["target"], loss["taken_for"]) if index >= 0]
    target, *rival = (scene.object_ids[index] for index in objects)
    how = f"swapped with object {rival[0]}" if rival else "dropped"
    return {
        "times": _rounded(times),
        "text": f"Target {target}: perhaps {how} at {likeliest:.1f} s ({low:.1f} to {high:.1f} s)",
        "paths": _rounded(scene.xy_deg[frames][:, objects].swapaxes(0, 1) * (1, -1)),
    }


def _with_edge(moment: Moment) -> Moment:
    return replace(moment, over=[moment.mask.edge(_MASK_EDGE)]) if moment.mask else moment


def _rounded(values: ArrayLike) -> Any:
    return np.asarray(values, float).round(2).tolist()
