import json
import shutil

import numpy as np
import pytest
from PIL import Image

from stimuli.design import Design
from stimuli.errors import StimulusError
from stimuli.generation import generate
from stimuli.openmoji import openmoji_library
from stimuli.trial_set import read_trial_set, write_trial_set


def design_from(source, load=1, similarity="random", **look):
    objects = {"kind": "pictures", "size_deg": 2, "source": str(source), **look}
    return Design(load=load, speed_deg_s=5, duration_s=0.2, similarity=similarity, objects=objects)


def categories(scene):
    return [key.split("/")[0] for key in scene.pictures]


def test_every_built_in_category_has_eight_different_pictures():
    library = openmoji_library()
    keys = [f"{category}/{name}" for category, members in library.categories.items() for name in members]
    assert min(map(len, library.categories.values())) >= 8
    # A character that the font lacks would come out as the same empty box each time.
    assert len({library.picture(key).tobytes() for key in keys}) == len(keys)
    assert all(library.picture(key)[..., 3].min() == 0 for key in keys)


def test_scenes_take_one_category_or_one_picture_from_each(occlusion_set):
    for scene in occlusion_set.scenes.values():
        n_objects = len(scene.is_target)
        assert len(set(scene.pictures)) == n_objects
        assert len(set(categories(scene))) == (1 if scene.factors["similarity"] == "same" else n_objects)
    assert "OpenMoji" in occlusion_set.credit
    assert "CC BY-SA 4.0" in occlusion_set.credit


@pytest.fixture
def folder(tmp_path):
    """Two categories of four 40 × 20 rectangles, each inside a transparent margin."""
    for category in ("cats", "Vögel"):
        (tmp_path / "own" / category).mkdir(parents=True)
        (tmp_path / "own" / category / "._0.png").write_bytes(b"macOS leaves these")
        (tmp_path / "own" / category / "Thumbs.db").write_bytes(b"and Windows these")
        for i in range(4):
            image = Image.new("RGBA", (64, 64))
            image.paste((60 * i, 0, 0, 255), (5, 5, 45, 25))
            image.save(tmp_path / "own" / category / f"{i}.PNG")
    (tmp_path / "own" / "CREDIT.txt").write_text("Drawn by José", encoding="utf-8-sig")
    return tmp_path / "own"


def test_own_pictures_are_trimmed_scaled_and_stored_with_the_set(folder, tmp_path):
    write_trial_set(generate(design_from(folder, 2, ["random", "same"])), tmp_path / "set")
    shutil.rmtree(folder)
    trial_set = read_trial_set(tmp_path / "set")
    assert {picture.shape for picture in trial_set.pictures.values()} == {(20, 40, 4)}
    assert trial_set.scenes["s001"].size_deg.tolist() == [[2, 1]] * 4
    assert sorted(categories(trial_set.scenes["s001"])) == ["Vögel", "Vögel", "cats", "cats"]
    assert trial_set.credit == "Drawn by José"


def test_too_few_pictures_are_refused(folder):
    with pytest.raises(StimulusError, match=r"holds 4 pictures.*needs 6"):
        generate(design_from(folder, 3, "same"))
    with pytest.raises(StimulusError, match="need 10 different pictures"):
        generate(design_from(folder, 5))
    with pytest.raises(StimulusError, match="need 16 different pictures of one category"):
        generate(design_from("built-in", 8, "same"))
    shutil.rmtree(folder / "cats")
    with pytest.raises(StimulusError, match="would not differ"):
        generate(design_from(folder, 2, ["random", "same"]))


def test_a_wrong_source_is_refused(folder):
    with pytest.raises(StimulusError, match="no subfolders"):
        generate(design_from(folder / "cats"))
    with pytest.raises(StimulusError, match="neither a folder"):
        generate(design_from(folder / "dogs"))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(b"text"), "cannot be read"),
        (Image.new("RGBA", (8, 8)).save, "wholly transparent"),
        (Image.new("I;16", (8, 8), 30_000).save, "more than 8 bits"),
    ],
)
def test_an_unusable_picture_is_named(folder, spoil, message):
    spoil(folder / "cats" / "2.PNG")
    with pytest.raises(StimulusError, match=rf"2\.PNG.*{message}"):
        generate(design_from(folder, 4))


@pytest.fixture
def coco(tmp_path):
    """A 100 × 60 photograph, red on the left and blue on the right, and a way to annotate it."""
    (tmp_path / "photos").mkdir()
    photograph = Image.new("RGB", (100, 60), "red")
    photograph.paste("blue", (50, 0, 100, 60))
    photograph.save(tmp_path / "photos" / "a.png")

    def design(*annotations, width=100, photos="photos"):
        common = {"image_id": 7, "category_id": 1, "bbox": [0, 0, 40, 40]}
        content = {
            "images": [{"id": 7, "file_name": "a.png", "width": width, "height": 60}],
            "categories": [{"id": 1, "name": "kite"}],
            "annotations": [{"id": i} | common | annotation for i, annotation in enumerate(annotations)],
        }
        (tmp_path / "instances.json").write_text(json.dumps(content), encoding="utf-8")
        return design_from(tmp_path / "instances.json", coco_images=str(tmp_path / photos))

    return design


TRIANGLE = {"segmentation": [[0, 0, 40, 0, 0, 40]]}


# Runs go down the columns: the last 40 columns, as a list and in COCO's compressed text.
@pytest.mark.parametrize("counts", [[3600, 2400], "``3P[2"])
def test_coco_objects_are_cut_along_their_outlines(coco, counts):
    crowd, tiny = TRIANGLE | {"iscrowd": 1}, TRIANGLE | {"bbox": [0, 0, 10, 10]}
    runs = {"segmentation": {"size": [60, 100], "counts": counts}}
    pictures = generate(coco(TRIANGLE, runs, crowd, tiny)).pictures
    assert list(pictures) == ["kite/7-0", "kite/7-1"]
    triangle = pictures["kite/7-0"]
    assert (triangle[0, 0].tolist(), triangle[-1, -1].tolist()) == ([255, 0, 0, 255], [0, 0, 0, 0])
    assert np.count_nonzero(triangle[..., 3]) == pytest.approx(40 * 40 / 2, rel=0.05)
    np.testing.assert_array_equal(pictures["kite/7-1"], np.full((60, 40, 4), [0, 0, 255, 255]))


@pytest.mark.parametrize(
    ("annotation", "settings", "message"),
    [
        (TRIANGLE, {"photos": "elsewhere"}, "coco_images"),
        (TRIANGLE, {"width": 200}, "original size"),
        ({"segmentation": {"size": [60, 100], "counts": "``3``3"}}, {}, "does not fit"),
        ({"segmentation": {"size": [60, 100], "counts": [1, 50]}}, {}, "does not fit"),
        ({}, {}, "not boxes alone"),
        (TRIANGLE | {"image_id": 8}, {}, "does not list"),
        ({"bbox": None}, {}, "not a COCO instance file"),
    ],
)
def test_a_faulty_coco_file_is_refused_with_its_cause(coco, annotation, settings, message):
    with pytest.raises(StimulusError, match=message):
        generate(coco(annotation, annotation, **settings))
