"""Make a benchmark's data in each form: python -m benchmarks.inputs FOLDER PARTICIPANTS SCENES SEED"""

import sys
from pathlib import Path

import numpy as np

from analysis.reading.raw import RawTrial
from analysis.sources import open_source
from analysis.synthesis import synthesize
from analysis.writing.exchange.plain_tables import write_tables
from calibration.trace import GazeTrace
from experiment.record.ids import seed_of
from experiment.study.schema import Study
from experiment.study.writing import commented_yaml
from model.parameters import DiscModel
from stimuli.design import Design

MOST_FOREIGN = 50
"""Participants. Their gaze takes 8 MB each."""


def make_inputs(folder: Path, participants: int, scenes: int, seed: int) -> None:
    """Write study.yaml, and the same simulated people as `records`, `tables` and `foreign`."""
    one = Design(seed=seed, load=(4,), speed_deg_s=(5.6,), scenes_per_condition=1)
    study = Study(design=one if scenes == 1 else Design(seed=seed), model=DiscModel())
    synthesize(study, participants, folder / "records", seed=seed)
    (folder / "study.yaml").write_text(commented_yaml(study), encoding="utf-8")
    source = open_source(folder / "records")
    write_tables(source.trials("Writing tables"), folder / "tables", source.study)
    if participants <= MOST_FOREIGN:
        write_tables(map(_as_measured, source.trials("Writing tables")), folder / "foreign")


def _as_measured(trial: RawTrial) -> RawTrial:
    """As from another lab's eye tracker: 250 Hz with noise and a blink, and nothing known of the session."""
    assert trial.trace
    rng = np.random.default_rng(seed_of(f"{trial.participant} {trial.trial}"))
    time_s = np.arange(int(250 * trial.scene.time_s[-1]) + 1) / 250
    xy_deg = trial.trace.xy_deg[trial.trace.time_s.searchsorted(time_s - 1e-9)]
    xy_deg = (xy_deg + rng.normal(0, 0.03, xy_deg.shape)).round(3)
    xy_deg[rng.integers(len(time_s)) :][:40] = np.nan
    return trial._replace(trace=GazeTrace(time_s, xy_deg), factors={}, facts={})


if __name__ == "__main__":
    make_inputs(Path(sys.argv[1]), *map(int, sys.argv[2:]))
