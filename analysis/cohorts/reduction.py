"""Reduce a source's raw trials to a cohort, with gaze on each frame."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.cohorts.checks.verdicts import checked
from analysis.cohorts.cohort import INSTRUCTED, USABLE, Cohort
from analysis.cohorts.factors import layout_of
from analysis.cohorts.pupil import pupil_facts
from analysis.errors import AnalysisError
from analysis.reading.raw import RawTrial, Source, TrialGaze
from analysis.reading.records import UNREAD_FACTS
from analysis.running.processes import prepare_helpers, share_out
from calibration.eye_movements import eye_movements
from calibration.frames import DEFAULT_SIGNAL, FrameGaze, Signal, gaze_per_frame
from calibration.quality import precision_deg
from calibration.settings import Parser
from experiment.study.columns import IDS
from experiment.study.responses import asked_in
from experiment.study.schema import Study
from model.policies import OWN, POLICIES, STAND_IN
from model.stimulus import Stimulus
from stimuli.compact_sets import compact_sets
from stimuli.progress import progress
from stimuli.reading.text import natural_key
from stimuli.scene import FloatArray, Scene
from stimuli.trial_set import TrialSet

_SPAN = ["_first_s", "_last_s"]
_MANY_SCENES = 2000
"""So many keep a model busy for longer than a helper process takes to start."""


def cohort_of(
    source: Source,
    *,
    signal: Signal = DEFAULT_SIGNAL,
    quality: bool = True,
    policy: str | None = None,
    factors: Collection[str] = (),
) -> Cohort:
    """Every trial of an open source. The arguments are those of `sources.load_cohort`."""
    study, asked, policy = source.study or Study(), policy, _policy(source, policy)
    if len(source.scenes) >= _MANY_SCENES:
        prepare_helpers("analysis.simulation")
    reduce = partial(_reduced, source, signal, study.tracker.parser, quality, policy)
    if source.in_memory:  # Copying it to another process would cost more than that saves.
        people = list(map(reduce, progress(source.participants, "Reading gaze")))
    else:
        people = share_out(reduce, source.participants, "Reading gaze")
    trials = [trial for person in people for trial in person.trials]
    own_sets = [made for person in people for made in person.own_sets]
    scenes = source.scenes | {name: scene for made in own_sets for name, scene in made.scenes.items()}
    source.notices.extend(said for person in people for said in person.notices)
    if not trials:
        raise AnalysisError("\n".join([f"{source.path}: no trial can be read.", *_in_order(source.notices)]))
    rows, gazes, selections, dots, paths_deg = map(list, zip(*trials, strict=True))
    if policy:
        gazes, policy = _by_policy(policy, rows, paths_deg, scenes)
    ids = [(row["participant"], row["trial"]) for row in rows]
    table = pd.DataFrame(rows)
    spans_s, table = table.reindex(columns=_SPAN).to_numpy(float), table.drop(columns=_SPAN, errors="ignore")
    layout = layout_of(table, source, factors)
    about_one = [pd.notna(row.get("probed")) for row in rows]
    cohort = Cohort(
        path=source.path,
        trials=table,
        gaze=gazes,
        selected=[None if one else own for own, one in zip(selections, about_one, strict=True)],
        scenes=scenes,
        study=study,
        signal=signal,
        policy=policy,
        asked_policy=asked,
        trial_set=source.trial_set and source.trial_set.including(own_sets),
        sessions=source.sessions,
        notices=_in_order(source.notices),
        layout=layout,
        protocols=source.protocols,
        dots={trial: own for trial, own in zip(ids, dots, strict=True) if own},
        paths_deg={trial: own for trial, own in zip(ids, paths_deg, strict=True) if own},
        picked={
            trial: own for trial, own, one in zip(ids, selections, about_one, strict=True) if one and own
        },
    )
    cohort = cohort if asked else cohort.seen_by(study.model)
    if source.foreign or source.protocols:
        cohort = checked(cohort, spans_s, foreign=source.foreign)
    return cohort.without_gaze(
        cohort.trials["gaze_loss"] > study.exclusion.max_gaze_loss, "too much gaze lost"
    )


def _in_order(notices: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(notices), key=natural_key))


class _Person(NamedTuple):
    trials: list[tuple]
    """Of each: its row, gaze, selected objects, dots and paths."""
    own_sets: list[TrialSet]
    """The scenes that were made for this person alone."""
    notices: list[str]


def _reduced(
    source: Source,
    signal: Signal,
    parser: Parser,
    quality: bool,
    policy: str | None,
    participant: str,
) -> _Person:
    reduce, said = partial(_trial_gaze, signal=signal, parser=parser), len(source.notices)
    pairs: Iterable[tuple[RawTrial, TrialGaze]]
    if policy:
        stand_in = TrialGaze(None, {"gaze_loss": np.nan}, {})
        pairs = zip(source.trials_of(participant), repeat(stand_in))
    elif kept := source.recorded.get(participant):
        pairs = kept(partial(reduce, quality=True), signal)
    else:
        # Reading all and then reducing all is a fifth quicker: each step stays in the processor's cache.
        pairs = [(trial, reduce(trial, quality=quality)) for trial in list(source.trials_of(participant))]
    trials, own_sets = [], {}
    for trial, (gaze, facts, measures) in pairs:
        row = _row(trial) | facts | (measures if quality else {})
        row["gaze_status"] = USABLE if gaze or policy else "no gaze"
        trials.append((row, gaze, trial.selected, trial.dots, trial.paths_deg))
        if trial.own_set:
            own_sets[trial.scene.id] = trial.own_set
    return _Person(trials, compact_sets(own_sets.values()), source.notices[said:])


def _trial_gaze(trial: RawTrial, signal: Signal, parser: Parser, quality: bool) -> TrialGaze:
    facts, gaze = {name: trial.facts[name] for name in UNREAD_FACTS if name in trial.facts}, None
    if trial.trace:
        gaze = gaze_per_frame(trial.trace, trial.frame_time_s, signal, parser)
        facts |= zip(_SPAN, _span_s(trial), strict=True)
    facts["gaze_loss"] = np.count_nonzero(gaze.imputed) / len(gaze.imputed) if gaze else 1.0
    measures = _sample_quality(trial, parser) | pupil_facts(trial) if quality else {}
    if quality and trial.trace:
        measures |= eye_movements(trial.trace, trial.frame_time_s[-1], parser)._asdict()
    return TrialGaze(gaze, facts, measures)


def _policy(source: Source, policy: str | None) -> str | None:
    if policy not in (None, OWN, *POLICIES):
        raise AnalysisError(f"There is no policy {policy!r}. Use one of {', '.join([OWN, *POLICIES])}.")
    if policy and source.has_gaze:
        source.notices.append(f"The recorded gaze is not used, since you asked for the {policy} policy.")
    if policy or source.has_gaze:
        return policy
    if misnamed := [path for path in sorted(source.path.iterdir()) if _looks_like_gaze(path.name.lower())]:
        raise AnalysisError(
            f"{source.path}: there is no gaze.csv or fixations.csv, but there is {misnamed[0].name}. Rename "
            f"it or convert it with `import --map`. To do without gaze, give --policy {STAND_IN}."
        )
    return INSTRUCTED


def _looks_like_gaze(name: str) -> bool:
    ours = name in ("gaze.csv", "fixations.csv")
    return not ours and (
        name.lstrip(".").startswith(("gaze", "fixation", "sample", "eye")) or name.endswith((".edf", ".asc"))
    )


def _by_policy(
    policy: str,
    rows: list[dict[str, Any]],
    paths_deg: list[Mapping[str, FloatArray]],
    scenes: dict[str, Scene],
) -> tuple[list[FrameGaze], str]:
    """Each trial's gaze, and the name of the rule for them all. Each row is told its own, as `gaze_from`."""

    @cache
    def path_on(name: str, rule: str) -> FrameGaze:
        scene = scenes[name]
        gaze_on = POLICIES[STAND_IN if rule == OWN else rule]
        return _as_gaze(gaze_on(Stimulus(scene.time_s, scene.xy_deg, scene.of_interest)))

    gazes, rules = [], set()
    for row, paths in zip(rows, paths_deg, strict=True):
        rule = policy
        if policy in (INSTRUCTED, OWN):
            free = OWN if policy == OWN else STAND_IN
            rule = "cue" if "cue" in paths else "centre" if row.get("gaze_rule") == "fixed" else free
        gazes.append(_as_gaze(paths["cue"]) if rule == "cue" else path_on(row["scene"], rule))
        row["gaze_from"] = f"{rule} policy"
        rules.add(rule)
    return gazes, rules.pop() if len(rules) == 1 else INSTRUCTED


def _as_gaze(path_deg: FloatArray) -> FrameGaze:
    return FrameGaze(path_deg.astype(np.float32), np.zeros(len(path_deg), bool))


def _row(trial: RawTrial) -> dict[str, object]:
    score = np.nan if trial.n_correct is None else trial.n_correct
    question = asked_in(trial.facts, trial.scene)
    asked = question.asked(trial.scene.load)
    return {
        **dict(zip(IDS, (trial.participant, trial.trial, trial.scene.id), strict=True)),
        **trial.factors,
        "n_correct": score,
        "n_asked": asked,
        "accuracy": score / asked if asked else np.nan,
        "chance_accuracy": question.chance(trial.scene),
        **trial.facts,
    }


def _span_s(trial: RawTrial) -> tuple[float, float]:
    """The first and last time of the gaze, but for any that trails on through a whole session."""
    assert trial.trace
    times_s, fixations, end_s = trial.trace.time_s, trial.trace.fixations, trial.scene.time_s[-1]
    if not len(times_s) and fixations:
        times_s = np.append(fixations.start_s[0], fixations.end_s)
    if not len(times_s):
        return np.nan, np.nan
    if times_s[-1] > 10 * end_s and np.count_nonzero((times_s >= 0) & (times_s <= end_s)) > end_s + 2:
        return times_s[0], 10 * end_s
    return times_s[0], times_s[-1]


def _sample_quality(trial: RawTrial, parser: Parser) -> dict[str, object]:
    trace = trial.trace
    if trace and not len(trace.time_s) and (live := trial.live_gaze()):
        trace = replace(live, fixations=trace.fixations)
    if trace is None or len(trace.time_s) < 2:
        return {"precision_deg": np.nan, "sample_rate_hz": np.nan}
    return {"precision_deg": precision_deg(trace, parser), "sample_rate_hz": round(trace.rate_hz, 1)}
