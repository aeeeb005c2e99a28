"""Every column that motgaze gives a trial, declared once.

The reading of tables, the names that a study's factors may not take, the report's headings, the descriptions
in BIDS and docs/reference/columns.md all come from `COLUMNS`. To add one, add a line, and run
`python -m scripts.write_reference`.
"""

from dataclasses import dataclass
from typing import Literal

from experiment.study.responses import RESPONSES

Role = Literal["id", "factor", "own factor", "scene", "answer", "fact", "result"]
Kind = Literal["number or text", "text", "word", "flag", "0 or 1"]

ROLES: dict[Role, tuple[str, str]] = {
    "id": ("Ids", "They are text, so `007` stays `007`."),
    "factor": (
        "Design factors",
        "Each is a factor wherever it varies, as are a study's `conditions`.",
    ),
    "own factor": ("Usual names for your own factors", "The report has words for these."),
    "scene": ("More about the scene", "These go with the factors, but are not tested."),
    "answer": ("The answer", "Either is enough."),
    "fact": (
        "What a trial showed and asked, and how it went",
        "`export` writes those that the design calls for, and your own tables may have them too.",
    ),
    "result": ("Results", "The analysis works these out. It does not read them from your tables."),
}
"""Each role's heading and introduction in the manual."""


@dataclass(frozen=True)
class Column:
    """One column of a table that has a row for each trial."""

    name: str
    role: Role
    meaning: str
    label: str = ""
    """For a heading or an axis, where the name itself will not do."""
    unit: str = ""
    words: str = ""
    """For the middle of a sentence, where the name itself will not do."""
    kind: Kind = "number or text"
    """How its cells are read. A word has no letter case. Unlike a flag, "0 or 1" may be empty."""
    choices: tuple[str, ...] = ()
    """The words that it allows, if it has a fixed set."""
    tested: bool = False
    """Whether the report tests the design's effects on it."""

    @property
    def heading(self) -> str:
        """Its label and unit, as in "Speed (°/s)"."""
        return (self.label or self.name.replace("_", " ").capitalize()) + f" ({self.unit})" * bool(self.unit)


# fmt: off
_DECLARED = (
    Column("participant", "id", "The person"),
    Column("trial", "id", "The showing, among that person's"),
    Column("scene", "id", "The sequence of motion, as in the table of trajectories"),

    Column("load", "factor", "The number of targets", unit="targets", words="the number of targets"),
    Column("speed_deg_s", "factor", "The objects' speed", "Speed", "°/s", "speed"),
    Column("occlusion", "factor", "How much the occluder hides", unit="share of arena"),
    Column("similarity", "factor", "Whether pictures share a category", unit="picture categories"),
    Column("motion", "factor", "The kind of path"),
    Column("target_regions", "factor", "How targets are spread over the regions", "Where the targets were",
           words="where the targets were"),
    Column("blank_s", "factor", "How long all objects vanish", "Length of the blank", "s",
           "the length of the blank"),
    Column("blank_motion", "factor", "What they do meanwhile", "Motion during the blank",
           words="motion during the blank"),
    Column("repeat", "factor", "In a design that repeats scenes, how this one does",
           words="the kind of repeat"),
    Column("group", "factor", "The participant's group"),
    Column("visit", "factor", "The day of the trial"),

    Column("objects", "own factor", "The number of objects", words="the number of objects"),

    Column("speed_rev_s", "scene", "On circles, the speed in revolutions", "Speed", "rev/s", "speed"),
    Column("repeat_of", "scene", "The id of the scene that this one repeats", kind="text"),

    Column("n_correct", "answer", "The right answers: one for each target or, where one object is asked "
           "about, only one", "Targets found"),
    Column("selected", "answer", "The ids of the objects reported as targets, as in 2 5 7. In identify they "
           "are in the order of their labels. In pick there is one", kind="text"),

    Column("data_kind", "fact", "eyelink, lsl, mouse, simulated, or tables where the source does not say",
           kind="word"),
    Column("rehearsal", "fact", "Whether the session was a rehearsal", kind="flag"),
    Column("gaze_from", "fact", "recording (the eye tracker's file), live (saved with the trial), table, or "
           "a policy"),
    Column("block", "fact", "From 1, counting through all visits"),
    Column("repeated", "fact", "Whether the participant had begun this scene before", kind="flag"),
    Column("attempt", "fact", "1, or more where the operator had the block redone"),
    Column("flagged", "fact", "Whether the trial was flagged. The note is in the session's log", kind="flag"),
    Column("fixation_broken", "fact", "Whether gaze left the centre, where that is forbidden", kind="flag"),
    Column("dropped_frames", "fact", "Frames that came late during the motion"),
    Column("calibration_error_deg", "fact", "Mean validation error of the calibration in force",
           "Calibration error", "°"),
    Column("calibration_max_error_deg", "fact", "That calibration's error at the worst point", "Worst point",
           "°"),
    Column("host_error_deg", "fact", "Mean error of the eye tracker's last validation", "Host error", "°"),
    Column("host_max_error_deg", "fact", "That validation's error at the worst point", "Host's worst point",
           "°"),
    Column("drift_error_deg", "fact", "The error at the eye tracker's drift check before the trial",
           "Drift error", "°"),
    Column("response_time_s", "fact", "From the response screen to the confirmation", "Response time", "s"),
    Column("response_kind", "fact", "What was asked, as in a study's procedure.response. The default is "
           "mark_all: click all targets", kind="word", choices=tuple(RESPONSES)),
    Column("probed", "fact", "The id of the object that was asked about. In pick and locate it is a target",
           kind="text"),
    Column("probed_anywhere", "fact", "Whether rings or regions without a target were probed too, which "
           "raises chance. If it is left out, the probes show it", kind="0 or 1"),
    Column("probed_is_target", "fact", "In probe_one, whether the object was a target", kind="0 or 1"),
    Column("said_target", "fact", "Whether the participant said that it was", kind="0 or 1"),
    Column("targets_marked", "fact", "In identify, the selected objects that were targets, under any label"),
    Column("clicked_x_deg", "fact", "In locate, where the participant clicked"),
    Column("clicked_y_deg", "fact", "Likewise, upward"),
    Column("click_error_deg", "fact", "The distance from that click to where the target vanished",
           "Error of the click", "°", "the error of the click", tested=True),
    Column("click_lag_deg", "fact", "How far the click was behind the target, along its last direction",
           "Lag of the click", "°", "the lag of the click", tested=True),
    Column("gaze_rule", "fact", "What the eyes were told to do", kind="word",
           choices=("free", "fixed", "guided")),
    Column("compliance", "fact", "In fixed and guided viewing, the share of valid gaze near the cross"),
    Column("requeued_once", "fact", "Whether it came again because fixation was broken", kind="0 or 1"),
    Column("mask_kind", "fact", "What was centred on gaze", kind="word", choices=("window", "scotoma")),
    Column("mask_radius_deg", "fact", "The radius of the window or scotoma", "Mask radius", "°"),
    Column("dots_shown", "fact", "Probe dots during the motion"),
    Column("dot_hits", "fact", "Dots that were reported in time"),
    Column("dot_false_alarms", "fact", "Presses that reported no dot"),
    Column("staircase", "fact", "The name of the staircase that set the speed", kind="text"),
    Column("staircase_adapts", "fact", "Whether the answer moved it. If not, the trial ran at its result",
           kind="0 or 1"),
    Column("staircase_trials", "fact", "How many trials that staircase was to have"),
    Column("staircase_unit", "fact", "speed_deg_s or speed_rev_s"),
    Column("staircase_level", "fact", "This trial's speed, in that unit"),
    Column("staircase_rule", "fact", "quest or up_down", kind="text"),
    Column("staircase_accuracy", "fact", "The accuracy that it sought. For up_down, of wholly right trials"),
    Column("staircase_threshold", "fact", "The speed that gives it, from all of the staircase's trials"),
    Column("staircase_log_sd", "fact", "The threshold's uncertainty in natural log speed: 0.1 is about 10%"),
    Column("staircase_reversals", "fact", "For up_down, how many reversals the threshold is the mean of"),

    Column("accuracy", "result", "The person's share of right answers", words="accuracy", tested=True),
    Column("n_asked", "result", "How many answers were asked for"),
    Column("chance_accuracy", "result", "The accuracy of someone who tracks nothing"),
    Column("scene_speed_deg_s", "result", "The trial's own speed, where speed_deg_s holds its band",
           "Mean speed shown", "°/s", "the mean speed shown", tested=True),
    Column("scene_speed_rev_s", "result", "The same in revolutions, where the study gave those",
           "Mean speed shown", "rev/s", "the mean speed shown", tested=True),
    Column("model_accuracy", "result", "The model's accuracy, averaged over its runs. Empty without usable "
           "gaze, or where nothing was asked"),
    Column("model_accuracy_se", "result", "The standard error of that average. More runs make it smaller"),
    Column("gaze_status", "result", "ok, no gaze, too much gaze lost, gaze cannot be right, or broken scene"),
    Column("gaze_loss", "result", "The share of frames without gaze", "Gaze lost", "share"),
    Column("precision_deg", "result", "The RMS distance from sample to sample within fixations", "Precision",
           "° RMS"),
    Column("sample_rate_hz", "result", "The measured rate of gaze samples", "Sample rate", "Hz"),
    Column("centroid_share_4deg", "result", "The share of time with gaze within 4° of the targets' centroid, "
           "and nearer to it than to any object. Empty with one target", "Time on the centroid",
           words="time on the targets' centroid", tested=True),
    Column("target_share_4deg", "result", "The same for a target", "Time on a target",
           words="time on a target", tested=True),
    Column("rms_deg", "result", "The RMS distance of gaze from its mean", "RMS from mean gaze", "°",
           "the spread of gaze", tested=True),

    Column("fixation_duration_s", "fact", "The median time from one saccade or blink to the next, during the "
           "motion", "Fixation duration", "s", "fixation duration", tested=True),
    Column("fixation_rate_hz", "fact", "Fixations in each second that has gaze", "Fixation rate", "Hz"),
    Column("saccade_rate_hz", "fact", "Saccades in each second that has gaze", "Saccade rate", "Hz",
           "saccade rate", tested=True),
    Column("saccade_amplitude_deg", "fact", "The median size of saccades", "Saccade amplitude", "°",
           "saccade amplitude", tested=True),
    Column("pursuit_share", "fact", "The share of samples in smooth pursuit", words="time in pursuit",
           tested=True),
    Column("pupil_baseline", "fact", "Mean pupil size in the 0.5 s before the motion, away from blinks"),
    Column("pupil_mean", "fact", "Mean pupil size during the motion, away from blinks"),
    Column("pupil_unit", "fact", "area or diameter, in the eye tracker's own units, or mm"),
    Column("pupil_change_percent", "result", "The change in the pupil's diameter from its baseline",
           "Pupil change", "%", "pupil size", tested=True),

    Column("variant", "result", "The variant of the model that made the result"),
    Column("signal", "result", "The kind of gaze that it was given"),
    Column("runs", "result", "How often it did each trial"),
    Column("seed", "result", "The seed of its noise"),
)
# fmt: on
COLUMNS = {column.name: column for column in _DECLARED}


def names_of(*roles: Role) -> tuple[str, ...]:
    """The columns that have any of these roles."""
    return tuple(column.name for column in _DECLARED if column.role in roles)


IDS, FACTS, RESULTS = names_of("id"), names_of("fact"), names_of("result")
DESIGN = names_of("factor", "scene")
NOT_FACTORS = frozenset(names_of("id", "answer", "fact", "result"))


def column_for(factor: str) -> str:
    """The column of a recorded factor. Data are older than some columns, and their factors must not vanish.

    >>> column_for("viewing"), column_for("attempt")
    ('viewing', 'own_attempt')
    """
    return f"own_{factor}" if factor in NOT_FACTORS else factor
