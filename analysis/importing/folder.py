"""Import a folder: write its plain tables, open them as any analysis would, and draw one trial."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from analysis.cohorts.cohort import USABLE
from analysis.cohorts.reduction import cohort_of
from analysis.errors import AnalysisError
from analysis.importing.design import listed_trials, shown_scenes, trial_rows
from analysis.importing.gaze import TrialGaze, tabled_gaze
from analysis.importing.ids import Key, Naming, named, require_same_count
from analysis.importing.map import FileSet, Map, MapScreen
from analysis.importing.recordings import recorded_gaze
from analysis.reading.names import FILE_STEMS, STUDY_FILE
from analysis.reading.tables.gaze import GAZE_PARTS
from analysis.sources import open_source
from analysis.writing.exchange.plain_tables import TablesInParts, write_trajectories
from analysis.writing.figures.alignment import write_alignment
from analysis.writing.outputs import output_folder
from analysis.writing.tables import write_csv
from calibration.trace import GazeTrace, on_screen
from experiment.study.reading import read_settings
from experiment.study.schema import load_study
from stimuli.reading.text import count
from stimuli.trial_set import TRIAL_SET_FOLDER

PICTURE = "alignment.png"
_READ_WITH_TABLES = (*FILE_STEMS, GAZE_PARTS, TRIAL_SET_FOLDER, "sessions")


def import_folder(folder: Path, map_path: Path, out: Path, study: str | None = None) -> tuple[str, list[str]]:
    """Write `out` whole or not at all. Returns what was written, and notices of what may be wrong."""
    if not map_path.is_file():
        raise AnalysisError(
            f"{map_path}: there is no such file. Check the path, or write one with `init-map`."
        )
    map_, notices = read_settings(map_path, Map), list[str]()
    given = load_study(study) if study else None
    # Any table that is not the last import's would be read together with the new ones.
    present = [path.name for path in out.glob("*") if path.stem.lower() in _READ_WITH_TABLES]
    with output_folder("import", out, folder, *present).writing() as draft:
        (draft / "import-map.yaml").write_bytes(map_path.read_bytes())
        with_gaze = _write_tables(folder, map_, draft, notices)
        if not map_.trials:
            return (
                f"Wrote the gaze of {count(len(with_gaze), 'trial')} to {out}. It could not be checked or "
                "drawn: for that, and for any analysis, the map needs `trials` and `trajectories`.",
                notices,
            )
        if given:
            rules = given.model_dump(mode="json", include={"exclusion"}, exclude_unset=True)
            (draft / STUDY_FILE).write_bytes(yaml.safe_dump(rules, encoding="utf-8"))
        try:
            source = open_source(draft, given)
            cohort = cohort_of(source, quality=False)
        except AnalysisError as error:
            raise AnalysisError(
                "\n".join([*notices, str(error), f"Nothing was written. Correct {map_path} or your files."])
            ) from None
        notices += [notice.replace(str(draft), str(out)) for notice in cohort.notices]
        trials = cohort.trials
        usable = (trials["gaze_status"] == USABLE) & source.has_gaze
        clearest = trials.assign(unusable=~usable).sort_values(["unusable", "gaze_loss"]).iloc[0]
        write_alignment(source, clearest["participant"], clearest["trial"], draft / PICTURE)
    return (
        f"Wrote {count(len(trials), 'trial')} to {out}: {trials['n_correct'].count()} with a response, "
        f"{len(with_gaze)} with gaze, and {usable.sum()} with usable gaze. "
        f"Participants: {trials['participant'].nunique()}.\n"
        f"Look at {out / PICTURE} before you go on.",
        notices,
    )


def _write_tables(folder: Path, map_: Map, draft: Path, notices: list[str]) -> set[Key]:
    """Returns the trials that have gaze."""
    naming, trials, scenes, rows = Naming(map_), {}, {}, {}
    if map_.trials and map_.trajectories:
        trials = listed_trials(folder, map_.trials, naming, notices)
        scenes = shown_scenes(folder, map_.trajectories, naming, trials, notices)
        write_trajectories(scenes.values(), draft, territories=bool(map_.trajectories.columns.territory))
        rows = trial_rows(trials, scenes, map_.trajectories, map_.screen)
    end_s = {key: float(scenes[row["scene"]].time_s[-1]) for key, row in trials.items()}
    with_gaze = set()
    with ExitStack() as files:
        tables = TablesInParts(draft, files)
        for name, part in map_:
            if name == "recordings" and part:
                found = recorded_gaze(folder, part, naming, end_s, notices)
            elif name in ("gaze", "fixations") and part:
                found = tabled_gaze(folder, part, naming, trials, end_s, notices)
            else:
                continue
            found = _of_listed_trials(found, name, part, rows, notices)
            for key, _, trace, facts in _on_the_screen(found, name, map_.screen, notices):
                assert trace
                tables.add_trace({"participant": key[0], "trial": key[1]}, trace)
                with_gaze.add(key)
                rows.get(key, {}).update(facts)
        tables.finish()
    if rows:
        write_csv(pd.DataFrame(rows.values()).convert_dtypes(), draft / "trials.csv")
    return with_gaze


def _of_listed_trials(
    found: Iterator[TrialGaze], name: str, part: FileSet, listed: dict[Key, dict], notices: list[str]
) -> Iterator[TrialGaze]:
    """Gaze that belongs to a row of the trials table. What does not pair up is named."""
    paths: dict[Key, Path] = {}
    for each in found:
        if each.key in paths:
            raise AnalysisError(
                f"{each.path}: {named(each.key)} is also in {paths[each.key]}. Narrow `files`, or set "
                "`trial_id` to [block, trial] if the numbers start again in each block."
            )
        paths[each.key] = each.path
        if each.key in listed or not listed:
            yield each
    strays = [key for key in paths if listed and key not in listed]
    if len(strays) == len(paths):
        cause = f", such as {named(strays[0])}, is in `trials`" if strays else f" has rows in {part.files}"
        raise AnalysisError(f"No trial of `{name}`{cause}. Check the ids, `only` and `onset` in the map.")
    if part.add_to_trial is None:
        require_same_count(paths, listed, name)
    if strays:
        notices.append(
            f"{paths[strays[0]]}: left out {count(len(strays), 'trial')} of `{name}` that `trials` lacks, "
            f"such as {named(strays[0])}."
        )
    if absent := [key for key in listed if key not in paths]:
        notices.append(
            f"`{name}` lacks {len(absent)} of {count(len(listed), 'trial')}, such as {named(absent[0])}."
        )


def _on_the_screen(
    found: Iterator[TrialGaze], name: str, screen: MapScreen, notices: list[str]
) -> Iterator[TrialGaze]:
    """Gaze off the screen is lost. Where that is most of it, the map is at fault, not the participant."""

    def placed(trace: GazeTrace) -> int:
        return int(np.isfinite(trace.xy_deg[:, 0]).sum()) + len(trace.fixations or ())

    measured, kept = Counter[str](), Counter[str]()
    for each in found:
        if each.trace:
            trace = on_screen(each.trace, screen.deg_per("share"))
            measured[each.key[0]] += placed(each.trace)
            kept[each.key[0]] += placed(trace)
            yield each._replace(trace=trace)
    if off := [person for person, total in measured.items() if kept[person] < max(1, total / 2)]:
        fault = (
            f"Most gaze in `{name}` is off the screen or missing for participants {', '.join(off[:20])}. "
            "Check `screen`, which eye was tracked, and a table's `unit`, `origin`, `y_points` and `lost`."
        )
        if len(off) == len(measured):
            raise AnalysisError(fault)
        notices.append(fault)
