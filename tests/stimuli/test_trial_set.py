import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from stimuli.errors import StimulusError
from stimuli.trial_set import read_trial_set, write_trial_set
from tests.small import write_scene_tables


@pytest.fixture
def stored(small_set, tmp_path):
    write_trial_set(small_set, tmp_path / "set é")
    return tmp_path / "set é"


def test_a_stored_set_comes_back_whole(small_set, stored):
    back = read_trial_set(stored)
    assert (back.design, back.credit, back.hash) == (small_set.design, small_set.credit, small_set.hash)
    for scene_id in [*small_set.scenes, *small_set.practice]:
        np.testing.assert_equal(vars(back.scene(scene_id)), vars(small_set.scene(scene_id)))
    np.testing.assert_equal(back.pictures, small_set.pictures)


def test_the_hash_covers_all_that_is_shown(small_set):
    scene, key = small_set.scenes["s001"], next(iter(small_set.pictures))
    changes = [
        {"xy_deg": scene.xy_deg + 1e-5},
        {"time_s": scene.time_s * 2},
        {"is_target": ~scene.is_target},
        {"size_deg": scene.size_deg * 2},
        {"pictures": scene.pictures[::-1]},
        {"occluder": None},
    ]
    others = [replace(small_set, scenes=small_set.scenes | {"s001": replace(scene, **c)}) for c in changes]
    others.append(replace(small_set, pictures=small_set.pictures | {key: small_set.pictures[key] // 2}))
    assert len({other.hash for other in [small_set, *others]}) == 8


def test_the_same_set_can_be_written_again_but_not_another(small_set, stored):
    write_trial_set(small_set, stored)
    with pytest.raises(StimulusError, match="different trial set"):
        write_trial_set(small_set.subset(["s001"]), stored)
    assert read_trial_set(stored).hash == small_set.hash


def test_a_write_that_fails_leaves_no_set_and_can_be_repeated(small_set, tmp_path, monkeypatch):
    def disk_full(*_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(np, "savez_compressed", disk_full)
        with pytest.raises(StimulusError, match=r"cannot be stored.*No space"):
            write_trial_set(small_set, tmp_path)
    with pytest.raises(StimulusError, match="holds no trial set"):
        read_trial_set(tmp_path)
    write_trial_set(small_set, tmp_path)
    assert read_trial_set(tmp_path).hash == small_set.hash


@pytest.mark.parametrize("name", ["trial_set.json", "trajectories.npz", "pictures.npz"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_a_cut_file_is_reported_as_damaged(stored, name, share):
    content = (stored / name).read_bytes()
    (stored / name).write_bytes(content[: int(share * len(content))])
    with pytest.raises(StimulusError, match="damaged"):
        read_trial_set(stored)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda manifest: manifest["scenes"].pop(), "no longer fits its hash"),
        (lambda manifest: manifest.update(format_version=3), "Update motgaze"),
    ],
)
def test_an_edited_or_newer_set_is_refused(stored, edit, message):
    manifest = json.loads((stored / "trial_set.json").read_text(encoding="utf-8"))
    edit(manifest)
    (stored / "trial_set.json").write_text(json.dumps(manifest), encoding="utf-8")
    with pytest.raises(StimulusError, match=message):
        read_trial_set(stored)


def test_a_subset_keeps_the_practice_and_only_its_own_pictures(small_set):
    subset = small_set.subset(["s003"])
    assert (list(subset.scenes), list(subset.practice)) == (["s003"], ["p001"])
    assert set(subset.pictures) == {*subset.scene("s003").pictures, *subset.scene("p001").pictures}
    with pytest.raises(StimulusError, match="s001 to s004"):
        small_set.subset(["s999"])


def test_tables_hold_the_exact_positions_and_the_factors(small_set, tmp_path):
    write_scene_tables(small_set, tmp_path)
    scene = small_set.scenes["s002"]
    rows = pd.read_csv(tmp_path / "trajectories.csv", dtype={"object": str}).query("scene == 's002'")
    np.testing.assert_array_equal(rows[["x_deg", "y_deg"]], scene.xy_deg.swapaxes(0, 1).reshape(-1, 2))
    assert dict(zip(rows["object"], rows["is_target"], strict=True)) == dict(
        zip(scene.object_ids, scene.is_target, strict=True)
    )
    assert pd.read_csv(tmp_path / "scenes.csv", index_col="scene").loc["s002"].to_dict() == scene.factors


def test_tables_of_other_scenes_are_not_overwritten(small_set, tmp_path):
    (tmp_path / "trajectories.csv").write_text("another lab's", encoding="utf-8")
    with pytest.raises(StimulusError, match="other scenes"):
        write_scene_tables(small_set, tmp_path)
    assert [path.read_text(encoding="utf-8") for path in tmp_path.iterdir()] == ["another lab's"]
