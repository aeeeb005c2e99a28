"""Scenes from the user's own tables."""

from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest

from stimuli.design import Design
from stimuli.errors import DataError
from stimuli.generation import generate
from tests.small import write_scene_tables


@pytest.fixture
def source(tmp_path):
    design = Design(
        load=[0, 2], nontargets=3, speed_deg_s=6, blank_s=[0, 0.5], duration_s=2, scenes_per_condition=1
    )
    made = generate(design)
    write_scene_tables(made, tmp_path)
    return made


def own(folder, **settings):
    paths = {"trajectories": str(folder / "trajectories.csv"), "scenes_table": str(folder / "scenes.csv")}
    return generate(Design(**paths, **settings))


def test_scenes_go_through_the_tables_and_back_with_their_blanks_and_factors(source, tmp_path):
    for read, scene in zip(own(tmp_path).scenes.values(), source.scenes.values(), strict=True):
        np.testing.assert_equal(asdict(replace(read, known_territory=read.territory)), asdict(scene))


def test_practice_comes_from_the_scenes_table_and_is_not_repeated(source, tmp_path):
    pd.read_csv(tmp_path / "scenes.csv").assign(practice=[1, 1, 0, 1]).to_csv(
        tmp_path / "scenes.csv", index=False
    )
    made = own(tmp_path, repeats="mirrored", objects={"kind": "pictures", "size_deg": 1})
    assert (list(made.scenes), list(made.practice)) == (["s003", "s003r1"], ["s001", "s002", "s004"])
    assert made.scene("s003").pictures == made.scene("s003r1").pictures != ()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda t: t[(t.scene != "s003") | ~t.time_s.between(0.5, 1.2)], "frames are missing"),
        (lambda t: t.assign(x_deg=t.x_deg * 2), "Set design.arena_deg"),
        (lambda t: t.assign(x_deg=t.x_deg * 40), "looks like pixels"),
        (lambda t: t.assign(visible=t.object != "01"), "hides only some"),
        (lambda t: t.assign(visible=t.time_s < 1), "ends in a blank"),
        (lambda t: t[t.scene != "s004"], "s004 is in only one"),
        (lambda t: t.assign(is_target=0), "s003 has no targets"),
    ],
)
def test_a_broken_scene_is_refused(source, tmp_path, damage, message):
    path = tmp_path / "trajectories.csv"
    damage(pd.read_csv(path, dtype={"object": str})).to_csv(path, index=False)
    with pytest.raises(DataError, match=message):
        own(tmp_path)


@pytest.mark.parametrize(
    "saved",
    [
        str,
        lambda text: "\n" + text.replace("\n", ",\r\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
    ],
)
def test_both_layouts_of_motrack_are_read_and_drawn_at_the_frame_rate(tmp_path, saved):
    (tmp_path / "wide.csv").write_text(saved("0,-3,1,4,-2\n0.1,-2.4,1,4,-1.4\n0.2,-1.8,1,4,-0.8\n"))
    rows = ["1,0,-3,1", "2,0,4,-2", "1,0.1,-2.4,1", "2,0.1,4,-1.4", "1,0.2,-1.8,1", "2,0.2,4,-0.8"]
    lines = ['"","object","time","x","y"', *(f'"{number}",{row}' for number, row in enumerate(rows, 1))]
    (tmp_path / "long.csv").write_text("\n".join(lines))
    made = generate(Design(trajectories=str(tmp_path), load=1))
    assert list(made.scenes) == ["long", "wide"]
    for scene in made.scenes.values():
        assert scene.is_target.tolist() == [True, False]
        np.testing.assert_allclose(scene.xy_deg[:, 0, 0], -3 + 0.1 * np.arange(13))
        np.testing.assert_allclose(scene.xy_deg[:, 1, 1], -2 + 0.1 * np.arange(13))
    with pytest.raises(DataError, match=r"Set design\.load to one number"):
        generate(Design(trajectories=str(tmp_path / "wide.csv")))


@pytest.mark.parametrize("title", ["Scene 1 of the pilot\n", "Pilot, 3 May,,,\n,,,,\n", '"a, b, c, d"\n\n'])
def test_a_title_above_motracks_numbers_is_passed_over(tmp_path, title):
    rows = "0,-3,1,4,-2\n0.1,-2.4,1,4,-1.4\n0.2,-1.8,1,4,-0.8\n"
    (path := tmp_path / "wide.csv").write_text(title + rows, encoding="utf-8")
    [scene] = generate(Design(trajectories=str(path), load=1)).scenes.values()
    np.testing.assert_allclose(scene.xy_deg[:, 0, 0], -3 + 0.1 * np.arange(13))
    path.write_text("t,a,b,c,d\n" + rows, encoding="utf-8")  # A header may mean another order.
    with pytest.raises(DataError, match="no column"):
        generate(Design(trajectories=str(path), load=1))
