"""Scenes as the plain tables trajectories.csv and scenes.csv."""

import csv
import filecmp
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from stimuli.errors import StimulusError
from stimuli.reading.text import as_text
from stimuli.scene import Scene
from stimuli.trial_set import TrialSet


def trajectory_columns(
    scene: Scene, object_ids: Sequence[str], visible: bool = False
) -> dict[str, np.ndarray]:
    """One scene's rows, object by object, which is the order that is quickest to read back.

    Ask for `visible` for all scenes of a table or for none.
    """
    frames, objects = scene.xy_deg.shape[:2]
    x_deg, y_deg = scene.xy_deg.transpose(2, 1, 0).reshape(2, -1).astype(float)
    drawn = np.ones((frames, objects), bool) if scene.visible is None else scene.visible
    return {
        "time_s": np.tile(scene.time_s, objects),
        "object": np.repeat(object_ids, frames),
        "is_target": np.repeat(scene.is_target.astype(np.int8), frames),
        "x_deg": x_deg,
        "y_deg": y_deg,
        **({"visible": drawn.T.ravel().astype(np.int8)} if visible else {}),
    }


@contextmanager
def scene_tables(trial_set: TrialSet, folder: Path, *, keep: bool = True) -> Iterator[None]:
    """Refuse a folder whose tables hold other scenes, before the block stores anything in it.

    With `keep`, the main scenes become trajectories.csv and scenes.csv once the block has succeeded.
    """
    scenes = list(trial_set.scenes.values())
    tables = {"scenes.csv": _factor_rows(scenes), "trajectories.csv": _trajectory_rows(scenes)}
    present = [
        path
        for path in folder.glob("*")
        if f"{path.stem.lower()}.csv" in tables and path.suffix.lower() in (".csv", ".tsv", ".parquet")
    ]
    if not keep and not present:
        yield
        return
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".tables-") as draft:
        for name, rows in tables.items():
            with Path(draft, name).open("w", encoding="utf-8", newline="") as file:
                csv.writer(file, lineterminator="\n").writerows(rows)
        for path in present:
            if not filecmp.cmp(Path(draft, f"{path.stem.lower()}.csv"), path, shallow=False):
                raise StimulusError(f"{path} exists and holds other scenes. Choose another folder.")
        yield
        for name in tables if keep else ():
            if not any(path.name.lower() == name for path in present):
                Path(draft, name).replace(folder / name)


def _factor_rows(scenes: list[Scene]) -> Iterator[Iterable[object]]:
    factors = list(dict.fromkeys(name for scene in scenes for name in scene.factors))
    yield "scene", *factors
    for scene in scenes:
        yield scene.id, *(as_text(scene.factors.get(name)) for name in factors)


def _trajectory_rows(scenes: list[Scene]) -> Iterator[Iterable[object]]:
    blanks = any(scene.visible is not None for scene in scenes)
    for scene in scenes:
        columns = trajectory_columns(scene, scene.object_ids, blanks)
        if scene is scenes[0]:
            yield "scene", *columns
        for row in zip(*(values.tolist() for values in columns.values()), strict=True):
            yield scene.id, *row
