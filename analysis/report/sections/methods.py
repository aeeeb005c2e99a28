"""A methods text from the record, with the topics of the reporting guideline of Dunn et al. (2023)."""

import json
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from analysis.cohorts.cohort import Cohort
from analysis.report.content import Section
from analysis.report.evidence import Evidence
from analysis.report.sections.procedure import procedure_paragraphs
from analysis.report.wording import listed
from analysis.statistics.design import (
    SETUP,
    SPEED,
    between_people,
    factor_title,
    level_text,
    speed_is_adapted,
)
from analysis.statistics.estimates import RESAMPLES
from analysis.statistics.quality import GAZE_ONLY, WHOLE_PARTICIPANT, WHOLE_TRIAL, data_quality
from analysis.statistics.setups import setups
from calibration.rig import Rig
from experiment.record.schema import Event
from experiment.record.session import Session
from experiment.record.versions import VERSION
from experiment.study.conditions import conditions_of
from stimuli.reading.text import count

GUIDELINE = "Dunn et al. (2023), Behavior Research Methods 56, 4351–4357"
_GAP = "[add: "
_STAND_INS = {"mouse": "the mouse pointer", "simulated": "simulated"}
_SESSION_SOFTWARE = ("motgaze", "psychopy")
_DRIVER_LIBRARIES = {"eyelink": "sr-research-pylink", "lsl": "pylsl"}
_UNKNOWN_CALIBRATION = f"Calibration was {_GAP}method, points and timing]."
_ON, _OFF = ("1", "YES", "ON", "TRUE"), ("0", "NO", "OFF", "FALSE")
_HOST = {
    "use_ellipse_fitter": dict.fromkeys(_ON, "an ellipse fit to the pupil")
    | dict.fromkeys(_OFF, "a centroid fit to the pupil"),
    "heuristic_filter": {  # The last of its two values is the file's.
        "0": "no filter on recorded samples",
        "1": "the standard filter on recorded samples",
        "2": "the extra filter on recorded samples",
    },
    "pupil_size_diameter": dict.fromkeys((*_ON, "DIAMETER"), "pupil size as diameter")
    | dict.fromkeys((*_OFF, "AREA"), "pupil size as area"),
}
_STATISTICS = (
    "All tests were two-sided, with α = 0.05. Means are given with 95% t intervals over participants. "
    "Correlations were tested with t tests. Where each participant contributed several points to a "
    f"correlation, it has a percentile interval from {RESAMPLES:,} bootstrap samples of participants."
)
_DESIGN_STATISTICS = (
    " We tested the design by analysis of variance on each participant's mean in each condition, with type "
    "III sums of squares and the Greenhouse-Geisser correction. Where participants saw the same scenes, and "
    "each condition had at least two, an effect within participants also had to generalise over scenes "
    "(quasi-F test). Each factor's planned contrasts were adjusted by Holm's method."
)
_GAZE_STATISTICS = (
    "To compare two gazes, we gave each to the model and took the squared error with which it predicted the "
    "responses. The differences, trial by trial, were tested with t tests. Their jackknife standard errors "
    "were clustered by participant and by scene, wherever there were at least four of these. "
    "Three tests asked whether gaze mattered within a participant, and each counted only if the one before "
    "it was significant. The first compared their own gaze with that of other participants on the same scene "
    "in the same condition, after regressing out the model's mean accuracy with each person's gaze. The "
    "second used only gaze from the first quarter of the trial. The third asked which nontargets were "
    "clicked, where that was known. Comparisons with the other control gazes were adjusted by Holm's method."
)


def methods_section(evidence: Evidence) -> Section:
    """Paragraphs to paste into a paper. What the record cannot know is marked, never guessed."""
    section = Section("methods", "Methods")
    section.say(
        "This text is filled in from the data, for you to adapt. Square brackets mark what only you can "
        "know. The paragraph on eye tracking is meant to cover the minimal reporting guideline of "
        f"{GUIDELINE}. Compare it with their checklist before you say that it does."
    )
    no_gaze = {"Data processing": "No gaze was analysed."}
    items = no_gaze if evidence.cohort.policy else _guideline_items(evidence)
    paragraphs = [
        _task(evidence),
        *(
            procedure_paragraphs(evidence.cohort)
            if evidence.cohort.sessions
            else [_unrecorded(evidence.cohort)]
        ),
        " ".join(items.values()),
        _exclusion(evidence),
        _model(evidence),
        _STATISTICS + _DESIGN_STATISTICS * bool(evidence.factors),
        *[_GAZE_STATISTICS] * (not evidence.cohort.policy),
    ]
    section.numbers["methods_text"] = "\n\n".join(filter(None, [evidence.cohort.label, *paragraphs]))
    for paragraph in paragraphs:
        section.say(paragraph)
    checklist = pd.DataFrame({"item": list(items), "statement": list(items.values())})
    checklist["complete"] = [_GAP not in statement for statement in items.values()]
    section.table(
        "reporting_checklist",
        "The eye tracking paragraph by topic, and whether the record covers each.",
        checklist,
        "folded",
    )
    return section


def _gap(what: str) -> str:
    return f"{_GAP}{what}]"


def _known(values: Iterable[object], what: str) -> str:
    """The distinct values, or a gap to fill in."""
    return " or ".join(sorted({level_text(value) for value in values if pd.notna(value)})) or _gap(what)


def _span(values: pd.Series, form: str, unit: str = "") -> str:
    mean, least, most = (format(value, form) + unit for value in values.agg(["mean", "min", "max"]))
    return mean if least == most else f"{mean} (from {least} to {most} over participants)"


def _range(values: pd.Series) -> str:
    least, most = f"{values.min():.3g}", f"{values.max():.3g}"
    return least if least == most else f"{least} to {most}"


def _task(evidence: Evidence) -> str:
    trials, cohort = evidence.trials, evidence.cohort
    durations_s = pd.Series([np.ptp(cohort.scenes[name].time_s) for name in trials["scene"].unique()])
    if cohort.trial_set is not None:  # The last frame is shown for a frame's time too.
        durations_s += 1 / cohort.trial_set.design.frame_rate_hz
    adapted = speed_is_adapted(trials)
    named = [name for name in evidence.factors if name != SETUP and not (adapted and name == "speed_deg_s")]
    between = between_people(trials, named) if trials["participant"].nunique() > 1 else []
    sentences = [
        f"We analysed {count(len(trials), 'trial')} from "
        f"{count(trials['participant'].nunique(), 'participant')} "
        f"{_gap('recruitment, age, vision and consent')} on {count(trials['scene'].nunique(), 'scene')}.",
        f"They tracked {_range(trials['load'])} target{'s' * int(trials['load'].max() != 1)} among "
        f"{_range(trials['set_size'])} objects for "
        f"{_range(durations_s.round(1))} s.",
    ]
    if within := [name for name in named if name not in between]:
        sentences.append(f"Each person's trials varied in {_levels(trials, within)}.")
    if between:
        sentences.append(f"People differed in {_levels(trials, between)}.")
    if adapted:
        sentences.append(f"Speed was set for each participant, and ranged from {_range(trials[SPEED])} °/s.")
    if len(found := setups(cohort)) > 1:
        ways = (
            f"{each.name} ({count(len(each.participants), 'participant')}) had {_assignments(each.settings)}"
            for each in found
        )
        sentences.append(
            "Sessions were not all run alike, so we added their setup as a factor between participants: "
            f"{'; '.join(ways)}."
        )
    return " ".join(sentences)


def _levels(trials: pd.DataFrame, factors: list[str]) -> str:
    return listed(
        f"{factor_title(name)} "
        f"({', '.join(map(level_text, sorted(trials[name].unique())))}{' °/s' * (name == 'speed_deg_s')})"
        for name in factors
    )


def _unrecorded(cohort: Cohort) -> str:
    """Plain tables hold no procedure."""
    objects = f"The objects were {_gap('kind, size, colours and arena')}."
    if cohort.trial_set is not None:
        design = cohort.trial_set.design
        objects = (
            f"The objects were {design.objects.kind} {design.objects.size_deg:g}° across, in an arena of "
            f"{design.arena_deg[0]:g}° × {design.arena_deg[1]:g}° {_gap('colours')}."
        )
    return (
        f"{objects} They moved {_gap('paths, speed and bounces')}. A trial had "
        f"{_gap('cue, instructions for the eyes, response and feedback')}. A session had "
        f"{_gap('practice, blocks and order')}."
    )


def _guideline_items(evidence: Evidence) -> dict[str, str]:
    cohort = evidence.cohort
    people = data_quality(cohort.trials, ["participant"])
    rate_hz = _known(people.get("sample_rate_hz", pd.Series()).round(), "rate")
    loss = _span(people["gaze_loss"], ".1%")
    signal = {
        "Sampling frequency": f"The measured sampling rate was {rate_hz} Hz.",
        "Data loss": f"Gaze was missing on {loss} of the analysed frames, blinks included.",
        "Data processing": _processing(cohort),
    }
    if stand_ins := [text for kind, text in _STAND_INS.items() if kind in set(cohort.trials["data_kind"])]:
        return {"Manufacturer and model": f"No eye tracker was used: gaze was {listed(stand_ins)}."} | signal

    sessions = [session for name, session in cohort.sessions.items() if name in set(people["participant"])]
    events = [event for session in sessions for event in session.events()]
    error = _measure(people, "calibration_error_deg", ".2f")
    precision = _measure(people, "precision_deg", ".3f")
    items = _apparatus(sessions, events)
    items["Calibration"] = _calibration(sessions, events) if sessions else _UNKNOWN_CALIBRATION
    items["Measurement uncertainty"] = (
        f"Mean validation error was {error}, and RMS sample-to-sample precision within fixations was "
        f"{precision}."
    )
    procedures = [each.procedure for session in sessions for each in conditions_of(session.info.study)]
    if any(each.viewing != "free" or each.contingent != "off" for each in procedures):
        items["Signal latencies"] = f"Gaze was used during trials, with a latency of {_gap('latency')}."
    return items | signal


def _apparatus(sessions: list[Session], events: list[Event]) -> dict[str, str]:
    """From sessions with an eye tracker. Plain tables have none, and leave a gap in each sentence."""

    def setting(key: str, what: str) -> str:
        return _known((event.details.get(key) for event in events if event.kind == "tracker_settings"), what)

    rigs = [session.info.rig for session in sessions if session.info.rig]
    screen = _known(map(_screen, rigs), "size, resolution and refresh rate")
    distance_cm = _known((rig.screen.distance_cm for rig in rigs), "distance")
    versions = {item for session in sessions for item in session.info.versions.items()}
    used = {*_SESSION_SOFTWARE, *(_DRIVER_LIBRARIES.get(session.info.gaze) for session in sessions)}
    software = listed(f"{name} {version}" for name, version in sorted(versions) if name in used)
    described = [_eye_tracker(session) for session in sessions]
    device = _known((device for device, _ in described), "manufacturer and model")
    technology = _known((technology for _, technology in described), "technology")
    eye = setting("eye", "left or right")
    eyes = "both eyes" if eye == "both" else f"the {eye} eye"
    mounts = {rig.tracker.mount for rig in rigs if not any(map(_streamed, sessions))}
    head = "free to move" if mounts == {"remote"} else _gap("free, or held by which support")
    if mounts and not mounts & {"remote", None}:
        head = f"held by {_gap('which support')}"
    lag_ms = _known((rig.display_lag_ms for rig in rigs), "lag")
    lag = f" Gaze was aligned for a display lag of {lag_ms} ms." * any(rig.display_lag_ms for rig in rigs)
    return {
        "Manufacturer and model": f"Gaze was recorded with {device}.",
        "Technology": f"The eye tracker works by {technology}.",
        "Software and firmware": (
            f"It ran {setting('software', 'its software and firmware')}, and the task ran on "
            f"{software or _gap('stimulus software')}."
        ),
        "Eyes recorded": f"We recorded {eyes}.",
        "Parameters recorded": f"We analysed the position of gaze on the screen.{_host_settings(events)}",
        "Head movement restrictions": f"The head was {head}.",
        "Distance to the display": f"The screen ({screen}) was {distance_cm} cm from the eyes.{lag}",
        "Environment lighting": f"The room was {_gap('lighting')}.",
    }


def _host_settings(events: list[Event]) -> str:
    """What the EyeLink's Host PC said that it was set to. It may answer in words, which are passed over."""
    logged = [event.details for event in events if event.kind == "tracker_settings"]
    clauses = []
    for key, meanings in _HOST.items():
        replies = [str(details.get(key)).upper().replace(",", " ").split() or [""] for details in logged]
        if said := [meanings[reply[-1]] for reply in replies if reply[-1] in meanings]:
            clauses.append(_known(said, key))
    modes = {str(details.get("elcl_select_configuration")) for details in logged}
    clauses += [f"the configuration {mode}" for mode in sorted(modes) if mode.isalpha() and mode.isupper()]
    return f" The Host PC reported {listed(clauses)}." if clauses else ""


def _eye_tracker(session: Session) -> tuple[str, str]:
    """The device, and how it works. An EyeLink says both of itself; a stream is as the rig file calls it."""
    logged = next((event.details for event in session.events() if event.kind == "tracker_settings"), {})
    if _streamed(session):
        model = logged.get("model") or _gap("manufacturer and model")
        return f"the {model}, over Lab Streaming Layer", _gap("technology")
    mount = session.info.rig and session.info.rig.tracker.mount
    held = (
        f"the {mount.replace('_', '-')} {'mode' if mount == 'remote' else 'mount'}"
        if mount
        else _gap("mount")
    )
    corneal = str(logged.get("corneal_mode")).upper() in _ON
    features = "the pupil and the corneal reflection" if corneal else _gap("pupil alone, or with the cornea")
    return f"an SR Research {logged.get('model') or _gap('model')}", f"video of {features}, in {held}"


def _streamed(session: Session) -> bool:
    return session.info.gaze == "lsl"


def _screen(rig: Rig) -> str:
    screen = rig.screen
    size = f"{screen.width_cm:g} × {screen.height_cm:g} cm"
    return f"{screen.width_px} × {screen.height_px} px, {size}, {rig.refresh_hz:g} Hz"


def _measure(people: pd.DataFrame, name: str, form: str) -> str:
    return _span(people[name], form, "°") if name in people else _gap("degrees")


def _calibration(sessions: list[Session], events: list[Event]) -> str:
    overrides = sum(event.kind == "override" for event in events)
    trackers, streamed = [session.info.study.tracker for session in sessions], set(map(_streamed, sessions))
    points = _known((tracker.calibration.removeprefix("HV") for tracker in trackers), "points")
    marks = _known(
        (
            f"{t.pass_mark.mean_error_deg:g}° mean and {t.pass_mark.max_error_deg:g}° largest error"
            for t in trackers
        ),
        "pass mark",
    )
    drift_deg = [tracker.drift_limit_deg for tracker in trackers if tracker.drift_check]
    some = " in some sessions" * (len(drift_deg) < len(trackers))
    drift = f" Before each trial{some}, gaze had to be within {_known(drift_deg, 'limit')}° of a central dot."
    opening = f"A {points}-point calibration and a validation"
    if True in streamed:
        opening = (
            f"The eye tracker{' that streamed its gaze' * (False in streamed)} was calibrated in its own "
            f"software ({_gap('points and timing')})"
            f"{f', and the EyeLink on {points} points before each block' * (False in streamed)}. "
            f"A {points}-point validation"
        )
    return (
        f"{opening} came before each block, with a pass mark of {marks}"
        + (f", which the operator overrode {count(overrides, 'time')}" if overrides else "")
        + "."
        + drift * bool(drift_deg)
    )


def _processing(cohort: Cohort) -> str:
    parser, origins = cohort.study.tracker.parser, cohort.trials["gaze_from"].value_counts()
    thresholds = f"{parser.velocity_deg_s:g}°/s and {parser.motion_deg:g}°"
    rule = f"a velocity rule ({thresholds})"
    if recorded := origins.get("recording", 0):
        rest = len(cohort.trials) - recorded
        rule = f"the eye tracker's parser ({parser.acceleration_deg_s2:g}°/s², {thresholds})" + (
            f", or by the same velocity thresholds on the {count(rest, 'trial')} that had only live gaze"
            if rest
            else ""
        )
    elif "table" in origins:
        rule = f"the source's own parser where it gave events, and otherwise by {rule}"
    found = {
        "fixations": f"Fixations were found by {rule}.",
        "pursuit": "During smooth pursuit it was the gaze sample of that moment. Fixations, saccades and "
        "pursuit were found by motgaze's detector, except in trials that came with fixations but no samples.",
        "samples": "",
    }[cohort.signal]
    no_samples = "sample_rate_hz" in cohort.trials and cohort.trials["sample_rate_hz"].isna().all()
    if no_samples and not cohort.sessions:
        found = f"Fixations came with the data {_gap('how they were found')}."
    taken = (
        "During a fixation this was the fixation's mean position, and during a saccade the position at which "
        f"the eye next rested. {found}"
        if found
        else "This was the nearest gaze sample."
    )
    return (
        f"We took one position of gaze for each display frame. {taken} Where gaze was missing, we used its "
        "last known position."
    )


def _exclusion(evidence: Evidence) -> str:
    rules, excluded, recorded = evidence.cohort.study.exclusion, evidence.excluded, evidence.recorded
    people, trials, gazes = (
        excluded["reason"][excluded["left_out"] == kind]
        for kind in (WHOLE_PARTICIPANT, WHOLE_TRIAL, GAZE_ONLY)
    )
    sentences = []
    planned = sum(session.planned_trials for session in recorded.sessions.values())
    if (missing := planned - len(recorded.trials)) > 0:
        sentences.append(f"The sessions lacked {count(missing, 'planned trial')} {_gap('why')}.")
    if share := rules.min_trial_share:
        sentences.append(f"A participant needed {share:.0%} of the median number of trials in their group.")
    in_words = {"max_gaze_loss", "min_trial_share", "trusted_gaze"}
    if changed := rules.model_dump(exclude_defaults=True, exclude=in_words):
        sentences.append(f"The exclusion rules were {_assignments(changed)}.")
    if trusted := rules.trusted_gaze:
        whose = "all participants" if "all" in map(str.lower, trusted) else listed(trusted, len(trusted))
        sentences.append(f"We overruled the automatic checks of gaze for {whose} {_gap('why')}.")
    reasons = [f"{count(n, 'trial')} ({reason})" for reason, n in trials.value_counts().items()]
    if len(people):
        reasons.insert(0, f"{count(len(people), 'participant')} ({'; '.join(people)})")
    sentences.append(
        f"We left out {listed(reasons)}." if reasons else "No participant or trial was excluded."
    )
    if not recorded.policy:
        sentences.append(
            f"A trial entered no analysis of gaze if over {rules.max_gaze_loss:.0%} of its gaze was missing, "
            f"or none was usable ({count(len(gazes), 'trial')}). Its response still counted."
        )
    return " ".join(sentences)


def _assignments(settings: dict[str, object]) -> str:
    """As they are typed in a study file."""
    typed = (json.dumps(value, ensure_ascii=False, default=str).strip('"') for value in settings.values())
    return listed(map("{} = {}".format, settings, typed), len(settings))


def _model(evidence: Evidence) -> str:
    own, cohort = evidence.own, evidence.cohort
    model = re.sub(r"^(The|An?) ", lambda article: article[0].lower(), own.model.description)
    sentences = [
        f"We simulated the task with {model}, in motgaze {VERSION}.",
        f"Its settings were {_assignments(own.model.departures)}." * bool(own.model.departures),
        *own.model.method_notes,
        f"The model did each trial {own.runs} times with {cohort.gaze_name} (seed {own.seed}).",
    ]
    if not cohort.policy:
        sentences.append(
            "It did the trial again, with the same random noise, under each of several control gazes, such "
            "as the participant's gaze reversed in time."
        )
    if (fewest := min(each.runs for each in evidence.simulations.values())) < own.runs:
        sentences.append(
            f"With gaze that was reversed, shifted or from another scene, it did the first {fewest} runs."
        )
    return " ".join(filter(None, sentences))
