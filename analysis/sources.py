"""Open a SOURCE of any kind."""

import sys
from collections.abc import Collection
from pathlib import Path

from analysis.cohorts.checks.verdicts import sound_scenes
from analysis.cohorts.cohort import Cohort
from analysis.cohorts.reduction import cohort_of
from analysis.errors import AnalysisError
from analysis.reading.bids import OWN_TABLES, TRAJECTORIES, is_bids, open_bids
from analysis.reading.names import STUDY_FILE
from analysis.reading.raw import Source
from analysis.reading.records import open_records
from analysis.reading.tables.folder import misnamed, open_tables, table_scenes
from calibration.frames import DEFAULT_SIGNAL, Signal
from experiment.record.data_folder import DataFolder
from experiment.record.materials import SCENES_FOLDER
from experiment.record.names import any_case
from experiment.study.override import analysed_as
from experiment.study.schema import Study, load_study
from stimuli.reading.parsing import find_table
from stimuli.scene import Scene
from stimuli.territories import with_found_territories
from stimuli.trial_set import MANIFEST, TRIAL_SET_FOLDER, TrialSet, read_trial_set

StudyChoice = Study | str | Path | None


def load_cohort(
    path: str | Path,
    *,
    study: StudyChoice = None,
    signal: Signal = DEFAULT_SIGNAL,
    quality: bool = True,
    policy: str | None = None,
    factors: Collection[str] = (),
    pupil: bool = False,
) -> Cohort:
    """Open a data folder, plain tables or a BIDS export: every trial, with its gaze on each frame.

    study: a study, its name or its file. The model, parser and exclusion settings that it states are used.
    signal: "pursuit" for fixations and smooth pursuit, "fixations" for those alone, or raw "samples".
    quality: also measure each trial's precision, sampling rate and eye movements.
    policy: where the model looks, in place of any gaze. Data without gaze get the cross or cue that
        each trial had, and otherwise "own", or "centroid" for a model that cannot look for itself.
    factors: columns of the trials that the experiment set, though they vary within people and scenes.
    pupil: read an eye tracker's samples, which hold the pupil's size, even if `signal` does not need them.
    """
    source = open_source(path, study, samples=(pupil or signal != "fixations") and not policy)
    return cohort_of(source, signal=signal, quality=quality, policy=policy, factors=factors)


def open_source(path: str | Path, study: StudyChoice = None, *, samples: bool = True) -> Source:
    """A data folder, plain tables or a BIDS export. `study` replaces its model and any exclusion rules.

    Without `samples`, an eye tracker's files give only their events, which is much quicker.
    """
    path, study = _folder(path), load_study(study, to_run=False) if isinstance(study, str | Path) else study
    if any_case(path / "sessions").is_dir():
        return open_records(path, study, samples=samples)
    if find_table(path, "trials") or find_table(path, "trajectories"):
        return open_tables(path, study)
    if is_bids(path):
        return open_bids(path, study)
    raise AnalysisError(
        f"{path}: holds neither sessions nor plain tables. Give the folder that --data named, or one with "
        "trajectories.csv and trials.csv. `import --map` makes those from a lab's own files."
        + "".join(f"\n{line}" for line in misnamed(path))
    )


def load_scenes(path: str | Path) -> tuple[dict[str, Scene], TrialSet | None]:
    """Only the scenes: of a data folder, of what `generate` wrote, or of a trajectories table."""
    path = _folder(path)
    if any(any_case(path / "sessions").glob(f"*/{SCENES_FOLDER}")):  # Staircases make their own.
        source = open_records(path, samples=False)
        shown = {trial.scene.id: (trial.scene, trial.own_set) for trial in source.trials("Reading scenes")}
        whole = source.trial_set and source.trial_set.including(own for _, own in shown.values() if own)
        return {name: scene for name, (scene, _) in shown.items()}, whole
    if is_bids(path) and (path / TRAJECTORIES).is_file():
        scenes, beside = table_scenes(path / TRAJECTORIES, path / OWN_TABLES / TRIAL_SET_FOLDER)
        return scenes if beside else with_found_territories(scenes), beside
    for folder in (path / TRIAL_SET_FOLDER, path):
        if (folder / MANIFEST).is_file():
            if trajectories := find_table(path, "trajectories"):
                return table_scenes(trajectories, folder)
            trial_set = read_trial_set(folder)
            return trial_set.scenes, trial_set
    if trajectories := find_table(path, "trajectories"):
        scenes, beside = table_scenes(trajectories)
        warnings: list[str] = []
        scenes = scenes if beside else sound_scenes(with_found_territories(scenes), path, warnings)
        for warning in warnings:
            print(warning, file=sys.stderr)
        return scenes, beside
    raise AnalysisError(
        f"{path}: holds no scenes. Give a data folder, a trial set or a folder with trajectories.csv."
    )


def load_source_study(path: Path, given: Study | None = None) -> Study | None:
    """The study that a folder's sessions ran, or that lies beside its scenes, as `given` changes it."""
    if DataFolder(path).participants():
        return open_records(path, given).study
    beside = (path / OWN_TABLES if is_bids(path) else path) / STUDY_FILE
    return analysed_as(load_study(beside, to_run=False), given, []) if beside.is_file() else given


def _folder(path: str | Path) -> Path:
    if not Path(path).is_dir():
        raise AnalysisError(
            f"{path}: there is no such folder. Give a data folder, or a folder of plain tables."
        )
    return Path(path)
