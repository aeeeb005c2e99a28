"""How good a stretch of a session was, in the operator's terms. Used after each block and by `roster`."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from calibration.gate import Validation, judge
from calibration.quality import gaze_loss
from calibration.screen import Screen
from experiment.operator.performance import Performance, assess_performance
from experiment.record.materials import Materials
from experiment.record.schedule import staircase_after, standing
from experiment.record.schema import PRACTICE_BLOCK, Planned, SessionInfo, TrialRecord, block_name
from experiment.record.session import Session
from stimuli.reading.text import count
from stimuli.trial_set import TrialSet

MAX_GAZE_LOSS = 0.15
MAX_GAZELESS_SHARE = 0.05
MAX_DROPPED_SHARE = 0.01
_BEFORE_A_SACCADE_S = 0.1


@dataclass(frozen=True)
class Quality:
    """Means over some finished trials, and what in them needs the operator's attention."""

    validation: Validation | None
    """The worst calibration that was in force. None if any trial ran without a validation."""
    gaze_loss: float
    gazeless_trials: int
    """How many lost so much gaze that the study's analysis will use none of it."""
    dropped_share: float
    performance: Performance
    concerns: dict[str, str]
    """A few words for each concern, and what to do about it."""

    @property
    def calibration(self) -> str:
        return "unknown" if self.validation is None else f"{self.validation.mean_error_deg:.2f}°"

    @property
    def correct(self) -> str:
        return "not asked" if (accuracy := self.performance.accuracy) is None else f"{accuracy:.0%}"


@dataclass(frozen=True)
class TrialQuality:
    """One finished trial's gaze."""

    gaze_loss: float
    gazeless: bool
    drift_deg: float | None
    """How far gaze was from the drift check's dot as the trial began. None without a check, or an eye."""


def assess_trial(session: Session, trial: TrialRecord) -> TrialQuality:
    """From the live gaze that was stored with it."""
    gaze, study = session.live_gaze(trial), session.info.study
    loss = gaze_loss(gaze, 0, trial.flip_time_s[-1] or 1 / study.design.frame_rate_hz)
    first_s = min(trial.still_flip_time_s + trial.cue_flip_time_s, default=-np.inf)
    early_deg = gaze.xy_deg[(gaze.time_s < first_s + _BEFORE_A_SACCADE_S) & ~np.isnan(gaze.xy_deg[:, 0])]
    checked = study.tracker.drift_check and len(early_deg)
    drift_deg = Screen.angle_deg((0, 0), np.median(early_deg, axis=0)) if checked else None
    return TrialQuality(loss, loss > study.exclusion.max_gaze_loss, drift_deg)


def trial_name(block: int, trial: int) -> str:
    return f"Practice trial {trial}" if block == PRACTICE_BLOCK else f"Trial {trial}"


def showing_names(session: Session, finished: Sequence[TrialRecord]) -> dict[str, str]:
    """What the operator calls each showing, by its tag. One that was never finished has no number."""
    names = {}
    for event in session.events():
        if event.kind == "trial_announced":
            place = block_name(event.details.get("block")).lower()
            names[str(event.details.get("tag"))] = f"A stopped trial of {place}"
    return names | {trial.tag: trial_name(trial.block, trial.trial) for trial in finished}


def describe_trial(trial: TrialRecord, quality: TrialQuality, performance: Performance) -> str:
    """A line for the terminal."""
    parts = [
        *performance.figures,
        f"gaze loss {quality.gaze_loss:.0%}",
        "" if quality.drift_deg is None else f"drift {quality.drift_deg:.1f}°",
        f"dropped frames {trial.dropped_frames}" * bool(trial.dropped_frames),
    ]
    alarm = " ATTENTION: too little gaze to use. Look at the camera image." * quality.gazeless
    return f"{trial_name(trial.block, trial.trial)}: {', '.join(filter(None, parts))}.{alarm}"


def assess(session: Session, trial_set: TrialSet, trials: Sequence[TrialRecord]) -> Quality:
    """The quality of one or more finished trials. The figures are of those that an analysis takes."""
    shown = standing(session.info, trials)
    trials = [trial for trial in shown if not trial.requeued] or shown
    validations = [trial.validation for trial in trials if trial.validation is not None]
    worst = max(validations, key=lambda v: v.mean_error_deg) if len(validations) == len(trials) else None
    each = [assess_trial(session, trial) for trial in trials]
    loss, gazeless = fmean(one.gaze_loss for one in each), sum(one.gazeless for one in each)
    dropped = sum(trial.dropped_frames for trial in trials)
    dropped_share = dropped / (dropped + sum(len(trial.flip_time_s) for trial in trials))
    performance = assess_performance(Materials(session.info, trial_set), shown)

    concerns = {}
    passed = all(judge(trial.validation, session.info.study.tracker.pass_mark).passed for trial in trials)
    if not passed and session.info.gaze != "simulated":
        concerns["calibration below the pass mark"] = (
            "Adjust the camera and the thresholds before the next one."
        )
    if loss > MAX_GAZE_LOSS or gazeless > MAX_GAZELESS_SHARE * len(trials):
        concerns["much gaze was lost"] = "Check the camera image, glasses and eyelashes, and offer a rest."
    if dropped_share > MAX_DROPPED_SHARE:
        concerns["frames were dropped"] = "Close other programs on this computer."
    return Quality(worst, loss, gazeless, dropped_share, performance, concerns | performance.concerns)


def describe(quality: Quality) -> str:
    """The figures and the verdict, on a few lines."""
    gazeless = f" (trials without usable gaze: {quality.gazeless_trials})" * bool(quality.gazeless_trials)
    figures = (
        f"calibration error {quality.calibration}, gaze loss {quality.gaze_loss:.0%}{gazeless}, "
        f"{', '.join([f'dropped frames {quality.dropped_share:.1%}', *quality.performance.figures])}."
    )
    verdict = [f"  ATTENTION: {concern}. {remedy}" for concern, remedy in quality.concerns.items()]
    return "\n".join([figures, *(verdict or ["  GOOD: nothing needs your attention."])])


def describe_staircases(
    info: SessionInfo, block: Sequence[Planned], finished: Sequence[TrialRecord]
) -> list[str]:
    """A line for each staircase that a block moved."""
    lines = []
    for name in sorted({planned.staircase for planned in block if planned.adapts and planned.staircase}):
        state, (slowest, fastest) = (
            staircase_after(info, name, finished),
            info.staircases[name].settings.speed_range,
        )
        unit = "°/s" if info.staircases[name].unit == "speed_deg_s" else " revolutions a second"
        basis = (
            f"± {state.log_sd:.0%}"
            if state.reversals is None
            else f"from {count(state.reversals, 'reversal')}"
        )
        lines.append(
            f"  Threshold ({name}): {state.threshold:.3g}{unit} {basis} after {count(state.trials, 'trial')}."
        )
        if not 1.1 * slowest < state.threshold < fastest / 1.1:
            lines.append("  ATTENTION: that is the end of the study's range of speeds. It may lie beyond.")
        elif state.reversals in (0, 1) and state.trials == info.staircases[name].settings.trials:
            lines.append("  ATTENTION: the staircase has not settled, so that is only how far it came.")
    return lines


def opened_recordings(session: Session) -> list[str]:
    """The files that the session made on the Host."""
    return [str(event.details["name"]) for event in session.events() if event.kind == "recording_opened"]


def missing_recordings(session: Session) -> list[str]:
    """Those of them that have not arrived here."""
    return [name for name in opened_recordings(session) if not (session.recordings / name).exists()]
