from configparser import ConfigParser
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from analysis.errors import AnalysisError
from analysis.importing.motchallenge import import_motchallenge
from analysis.sources import load_cohort
from analysis.writing.exchange.motchallenge import export_motchallenge
from analysis.writing.exchange.plain_tables import write_trajectories
from model.occlusion.parameters import OcclusionModel
from scripts.validate_pedestrians import idf1, read_boxes, tracked
from stimuli.design import Design
from stimuli.scene import Occluder, Scene
from stimuli.trial_set import Part, TrialSet, write_trial_set

NAME = "motgaze-007"
FRAMES = 31


def planted_scene():
    """At 32 px a degree: a target that crosses a bar 4° above the centre, and three still discs."""
    time_s = np.arange(61) / 60
    xy_deg = np.tile([[-12.0, -4], [0, 4], [12, -4], [0, -6]], (61, 1, 1))
    xy_deg[:, 1, 0] = 15 * time_s - 7.5
    is_target = np.array([False, True, True, False])
    return Scene(
        "007",
        time_s,
        xy_deg,
        is_target,
        tuple("abcd"),
        {"load": 2},
        np.full((4, 2), 2.0),
        (),
        Occluder(4.2, 16),
    )


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    write_trial_set(TrialSet(Design(arena_deg=(32, 16)), {"007": planted_scene()}), folder)
    return folder


@pytest.fixture(scope="module")
def sequence(scenes, tmp_path_factory):
    out = tmp_path_factory.mktemp("exported")
    assert export_motchallenge(scenes, out, frames=True) == 1
    return out / NAME


@pytest.fixture
def truth(sequence):
    return np.loadtxt(sequence / "gt" / "gt.txt", delimiter=",")


def write_result(rows, folder):
    folder.mkdir(parents=True)
    np.savetxt(folder / f"{NAME}.txt", rows, fmt="%g", delimiter=",")


def test_motmetrics_reads_the_planted_boxes_with_y_down(sequence):
    boxes = read_boxes(sequence / "gt" / "gt.txt")
    assert len(boxes) == FRAMES * 4
    first = boxes.loc[1, 2]
    assert first[["X", "Y", "Width", "Height"]].tolist() == [512 - 7.5 * 32 - 32, 256 - 4 * 32 - 32, 64, 64]
    assert boxes.xs(2, level="Id")["Visibility"][[1, 12, 16]].tolist() == [1, 0.45, 0]


def test_a_scene_is_exported_in_the_arena_of_its_own_condition(sequence, tmp_path):
    parts = {"wide": Part(Design(arena_deg=(32, 16)), ("007",))}
    trial_set = TrialSet(Design(arena_deg=(16, 16)), {"007": planted_scene()}, parts=parts)
    write_trial_set(trial_set, tmp_path / "scenes")
    export_motchallenge(tmp_path / "scenes", tmp_path / "out", frames=False)
    assert (tmp_path / "out" / NAME / "gt" / "gt.txt").read_text() == (sequence / "gt" / "gt.txt").read_text()


def test_hidden_objects_are_detected_only_on_the_first_and_last_frames(sequence):
    detections = np.loadtxt(sequence / "det" / "det.txt", delimiter=",")
    per_frame = np.bincount(detections[:, 0].astype(int))[1:]
    assert per_frame.tolist() == [4] + [3] * 10 + [2] * 9 + [3] * 10 + [4]
    assert (detections[:, 1] == -1).all()
    assert (np.diff(detections[-4:, 2]) > 0).all()


def test_the_frames_match_seqinfo_and_the_boxes(sequence, truth):
    parser = ConfigParser()
    parser.read(sequence / "seqinfo.ini", encoding="utf-8")
    info = parser["Sequence"]
    assert (info["name"], info["frameRate"], info.getint("seqLength")) == (NAME, "30", FRAMES)
    assert (sequence.parent / "seqmap.txt").read_text(encoding="utf-8").split() == ["name", NAME]
    for frame, _, left, top, width, height, _, _, visibility in truth[truth[:, 0] % 15 == 1]:
        with Image.open(sequence / info["imDir"] / f"{frame:06.0f}{info['imExt']}") as picture:
            assert picture.size == (info.getint("imWidth"), info.getint("imHeight")) == (1024, 512)
            _, _, blue = picture.getpixel((left + width / 2, top + height / 2))
        assert (blue > 200) == (visibility == 1)


def test_our_own_tracker_on_the_exported_detections_comes_back_correct(scenes, sequence, tmp_path):
    detections, boxes = (read_boxes(sequence / part / f"{part}.txt") for part in ("det", "gt"))
    result = tracked(detections, OcclusionModel(), 0)
    assert idf1(boxes, result) == pytest.approx(2 * len(result) / (len(result) + len(boxes)))
    write_result(result.reset_index().iloc[:, :6] + np.array([0, 1, 1, 1, 0, 0]), tmp_path / "ours")
    import_motchallenge(tmp_path / "ours", scenes, tmp_path / "tables")
    cohort = load_cohort(tmp_path / "tables")
    assert cohort.trials[["participant", "scene", "n_correct"]].to_numpy().tolist() == [["ours", "007", 2]]
    assert "No gaze" in cohort.label
    assert cohort.label


def test_swapped_late_and_lost_tracks_become_the_responses_that_they_imply(scenes, truth, tmp_path):
    frame, identity = truth[:, :2].T
    swapped = truth.copy()
    swapped[frame > 20, 1] = np.array([0, 2, 1, 3, 4])[identity[frame > 20].astype(int)]
    write_result(swapped, tmp_path / "results" / "swapped")
    write_result(truth[frame >= 3], tmp_path / "results" / "late" / "data")
    write_result(truth[(identity != 2) | (frame < 12)], tmp_path / "results" / "lost")
    write_result(truth[:0], tmp_path / "results" / "empty")
    notices = import_motchallenge(tmp_path / "results", scenes, tmp_path / "tables")
    cohort = load_cohort(tmp_path / "tables")
    selected = dict(zip(cohort.trials["participant"], map(set, cohort.selected), strict=True))
    assert (selected["swapped"], selected["late"]) == ({0, 2}, {1, 2})
    assert 2 in selected["lost"]
    for tracker, guesses in {"swapped": 0, "late": 0, "lost": 1, "empty": 2}.items():
        assert any(
            text.startswith(tracker) and f"{guesses} of 2 responses are guesses" in text for text in notices
        )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"frame,id,x,y,w,h\n", "no header"),
        (b"1,1,,5,9,9,1\n", "Each line must start"),
        (b"1,1,5\n", "Each line must start"),
        (b"\xff\xfe1\x00", "UTF-8"),
        (b"1,1,nan,1,1,1\n", "missing values"),
        (b"0,1,1,1,9,9\n", "from 1"),
        (b"1,-1,1,1,9,9\n", "not detections"),
        (b"1,1,1,1,9,9\n1,1,5,5,9,9\n", "used twice"),
        (b"1,1,0.2,0.2,0.06,0.12\n", "pixels of seqinfo.ini"),
    ],
)
def test_a_faulty_result_is_named_and_nothing_is_written(scenes, tmp_path, content, message):
    (tmp_path / f"{NAME}.txt").write_bytes(content)
    with pytest.raises(AnalysisError, match=f"{NAME}.txt.*{message}"):
        import_motchallenge(tmp_path, scenes, tmp_path / "tables")
    assert not (tmp_path / "tables").exists()


def test_a_folder_without_results_is_refused(scenes, tmp_path):
    with pytest.raises(AnalysisError, match=f"such as {NAME}.txt"):
        import_motchallenge(tmp_path, scenes, tmp_path / "tables")


def test_scenes_from_tables_get_safe_and_distinct_folders(tmp_path):
    write_trajectories([replace(planted_scene(), id="../a")], tmp_path / "one")
    export_motchallenge(tmp_path / "one", tmp_path / "out")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["motgaze-___a", "seqmap.txt"]
    write_trajectories([replace(planted_scene(), id=name) for name in "aA"], tmp_path / "two")
    with pytest.raises(AnalysisError, match="would share the folder"):
        export_motchallenge(tmp_path / "two", tmp_path / "other")
