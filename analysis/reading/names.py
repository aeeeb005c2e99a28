"""The names of a dataset's files. A report that is reused needs these, and must not wait for the readers."""

from pathlib import Path

PATHS = {"cue": "The path that the gaze cue led along", "mask": "The centre of the window or scotoma"}
"""Points that may move over a scene."""
TABLES = (
    *("trajectories", "trials", "scenes", "gaze", "fixations", "flips", "probe_dots"),
    *(f"{name}_paths" for name in PATHS),
)
STUDY_FILE, PROTOCOLS_FILE = "study.yaml", "protocols.json"
FILE_STEMS = (*TABLES, Path(STUDY_FILE).stem, Path(PROTOCOLS_FILE).stem)
"""The files that make up one dataset, without their endings. A layout only says how to analyse it."""
