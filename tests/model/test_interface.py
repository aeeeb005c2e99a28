"""Every model behind one interface: the built-in ones, and a user's own function."""

import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from model import template
from model.blind_trial import blind_result
from model.errors import ModelError
from model.occlusion.tracker import track_slopes
from model.policies import centre_gaze, centroid_gaze
from model.registry import MODELS, built_in_from, load_model, track
from model.stimulus import Mask, Stimulus
from tests.model.discs_reference import behind_a_bar, bouncing_discs

SCENE = replace(bouncing_discs(3, frames=121), size_deg=np.full((6, 2), 0.6), arena_deg=(20, 20))
GAZE = centre_gaze(SCENE)
HEAD = "import numpy as np\n\n\ndef track(stimulus, gaze_deg, runs, rng, *, noise_deg=0.1):\n"
PERFECT = HEAD + "    load = 3\n    return np.tile(stimulus.targets, (runs, 1))\n"


def nearest_neighbour(stimulus, gaze_deg, runs, rng):
    """Takes no heed of what is hidden."""
    held = np.tile(stimulus.targets, (runs, 1))
    for before, now in zip(stimulus.xy_deg, stimulus.xy_deg[1:], strict=False):
        held = np.linalg.norm(before[held, None] - now, axis=-1).argmin(axis=-1)
    return (np.eye(len(now))[held].any(axis=1) + rng.random((runs, len(now)))).argsort()[:, -held.shape[1] :]


def by_position(name):
    return load_model(name).for_identical_objects


def written(tmp_path, text):
    (tmp_path / "mine.py").write_text(text, encoding="utf-8")
    return tmp_path / "mine.py"


@pytest.mark.parametrize("name", [*MODELS, nearest_neighbour, template.track])
def test_no_model_depends_on_where_a_hidden_object_is(name):
    scene, model = behind_a_bar(SCENE, 8), by_position(name)
    moved = (
        scene.xy_deg + np.random.default_rng(0).normal(0, 5, scene.xy_deg.shape) * ~scene.visible[..., None]
    )
    first, second = (model.track(s, GAZE, runs=16).chosen for s in (scene, replace(scene, xy_deg=moved)))
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("name", [*MODELS, nearest_neighbour, template.track])
def test_no_model_beats_guessing_where_objects_change_places_unseen(name):
    assert blind_result(by_position(name))[0] == pytest.approx(0.5, abs=0.1)


def test_returning_the_targets_earns_a_caveat(tmp_path):
    [caveat] = load_model(written(tmp_path, PERFECT)).caveats
    assert "mine.py, line 4" in caveat
    assert "found 100%" in caveat


@pytest.mark.parametrize("name", ["paper", "kalman"])
def test_a_disc_tracker_is_not_told_which_object_comes_out(name):
    scene = behind_a_bar(bouncing_discs(3, frames=241), 8)
    targets, hidden = scene.is_target, ~scene.visible
    frame = next(f for f in range(90, 240, 3) if hidden[f, targets].any() and hidden[f, ~targets].any())
    a, b = (np.flatnonzero(hidden[frame] & kind)[0] for kind in (targets, ~targets))
    xy_deg, share = scene.xy_deg.copy(), scene.visible_share.copy()
    for array in (xy_deg, share):
        array[frame:, [a, b]] = array[frame:, [b, a]]
    gaze, swapped = centre_gaze(scene), replace(scene, xy_deg=xy_deg, visible_share=share)
    first, second = (track(s, gaze, name, runs=4000).selection_probability[0] for s in (scene, swapped))
    np.testing.assert_allclose(first[[a, b]], second[[b, a]], atol=0.04)


def test_the_kalman_tracker_coasts_behind_a_bar_and_fails_when_nearly_all_is_hidden():
    time_s = np.arange(181) / 60
    paths = [np.column_stack([5 * (time_s - 1.5), np.full(181, y)]) for y in (-3, 3)]
    passing = behind_a_bar(Stimulus(time_s, np.stack(paths, axis=1), np.array([True, False])), 3)
    tracking = track(passing, centre_gaze(passing), "kalman", beliefs=True)
    assert tracking.accuracy[0] == 1
    assert (tracking.beliefs.assigned[0, :, 30] == -1).all()
    np.testing.assert_allclose(tracking.beliefs.xy_deg[0, :, 30, 0].mean(axis=0), [0, -3], atol=0.1)

    scenes = [bouncing_discs(frames=361, seed=seed) for seed in range(8)]
    clear, covered = (
        np.mean([track(behind_a_bar(s, bar), centroid_gaze(s), "kalman").accuracy for s in scenes])
        for bar in (0, 18)
    )
    assert covered < 0.65 < 0.75 < clear


def test_the_template_is_a_users_model_that_scores_as_the_papers():
    plain, compiled = (
        track(SCENE, GAZE + 6, model, runs=600) for model in (Path(template.__file__), "paper")
    )
    assert 0.6 < compiled.accuracy[0] < 0.98
    assert plain.accuracy[0] == pytest.approx(compiled.accuracy[0], abs=4 * compiled.accuracy_se[0])


@pytest.mark.parametrize("name", MODELS)
def test_a_built_in_model_comes_back_from_its_stored_form(name):
    model = load_model(name)
    model = model.with_settings(**{key: high for key, (_, high) in model.ranges.items()})
    assert built_in_from(model.model_dump(mode="json")) == model


def test_every_gaze_meets_the_same_noise_and_an_unspoilt_stimulus():
    def spoiler(stimulus, gaze_deg, runs, rng):
        assert stimulus.xy_deg.any()
        assert stimulus.size_deg.any()
        stimulus.xy_deg[:] = stimulus.size_deg[:] = 0
        return rng.random((runs, 6)).argsort()[:, :3]

    chosen = track(replace(SCENE, size_deg=np.ones((6, 2))), [GAZE, GAZE + 1], spoiler).chosen
    np.testing.assert_array_equal(chosen[0], chosen[1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "    x = 1\n    return stimulus.xy\n", r"line 6: return stimulus.xy\n.*AttributeError"),
        (HEAD + "    return np.stack([])\n", r"line 5: return np.stack.*\nThe model failed. ValueError"),
        (HEAD + "    raise SystemExit(0)\n", "line 5"),
        (HEAD + "    return (\n", "line 5: .*\n.*SyntaxError"),
        ("import not_installed\n", "line 1: import not_installed"),
        ("x\0 \0", "encoding UTF-8"),
        ("x = 1\n", "no function called track"),
        ("def track(stimulus, gaze):\n    pass\n", "line 1: track cannot be called"),
        (HEAD + "    pass\n", "line 4: track returned nothing"),
        (HEAD + "    return stimulus.targets\n", r"shape \(3,\)"),
        (HEAD + "    return [[0, 1, 2], [1]]\n", "no array of numbers"),
        (HEAD + "    return [stimulus.is_target] * runs\n", "True and False"),
        (HEAD + "    return [[0, 1, 6]] * runs\n", "6 as an object"),
        (HEAD + "    return [[0, 1, -1]] * runs\n", "-1 as an object"),
        (HEAD + "    return [[0, 1, np.nan]] * runs\n", "nan as an object"),
        (HEAD + "    return [[0, 1, 1]] * runs\n", "twice"),
        (PERFECT + "RANGES = {'nois': (0, 1)}\n", "RANGES names nois"),
        (PERFECT + "RANGES = {'noise_deg': (1, 0)}\n", "must rise"),
        (PERFECT + "RANGES = {'noise_deg': 1}\n", "two numbers"),
    ],
)
def test_a_fault_is_pointed_out_in_the_users_file(tmp_path, text, message):
    with pytest.raises(ModelError, match=rf"mine\.py.*{message}"):
        track(SCENE, GAZE, written(tmp_path, text), runs=4)


def test_the_cache_key_follows_the_text_and_the_values(tmp_path):
    model = load_model(written(tmp_path, PERFECT))
    assert model.cache_key == load_model(tmp_path / "mine.py").cache_key is not None
    assert model.with_settings(noise_deg=2).cache_key != model.cache_key
    assert load_model(written(tmp_path, PERFECT + "# edited")).cache_key != model.cache_key
    (tmp_path / "mine.py").unlink()
    assert pickle.loads(pickle.dumps(model)).track(SCENE, GAZE).accuracy[0] == 1


@pytest.mark.parametrize(
    "line",
    [
        "import my_neighbour",
        "from my_neighbour import X",
        "np.loadtxt",
        "lambda: open(0)",
        "get = open",
        "from matplotlib.image import imread",
        "from scipy.io import wavfile",
        "from numpy import fromfile as f",
    ],
)
def test_a_model_that_may_use_other_files_is_never_cached(tmp_path, line):
    (tmp_path / "my_neighbour.py").write_text("X = 1", encoding="utf-8")
    assert load_model(written(tmp_path, PERFECT + line)).cache_key is None
    assert load_model(nearest_neighbour).cache_key is None


@pytest.mark.parametrize("name", [*MODELS, nearest_neighbour, "slopes"])
def test_a_models_own_track_obeys_the_mask_and_the_territories(name):
    def chosen(stimulus, gaze):
        if name == "slopes":
            return track_slopes(stimulus, gaze, by_position("occlusion"), [(0.1, 0)], runs=8)[0].chosen
        return by_position(name).track(stimulus, gaze, runs=8).chosen

    scene = replace(SCENE, xy_deg=bouncing_discs(3, frames=481).xy_deg[::4])
    masked, gazes = replace(scene, mask=Mask("window", 1)), [GAZE, GAZE + 3]
    by_hand = np.concatenate([chosen(masked.with_gaze(gaze), gaze) for gaze in gazes])
    np.testing.assert_array_equal(chosen(masked, gazes), by_hand)
    assert (by_hand != chosen(scene, gazes)).any()

    territory = np.empty(6, int)
    territory[SCENE.is_target], territory[~SCENE.is_target] = range(3), range(3)
    assert (territory[by_hand] != range(3)).any()
    assert (territory[chosen(replace(masked, territory=territory), gazes)] == range(3)).all()


def test_a_file_that_reads_a_picture_sees_the_new_one_when_it_is_named_again(tmp_path):
    reading = f"from matplotlib.image import imread\nFIRST = round(255 * imread(r'{tmp_path}/a.png')[0, 0])\n"
    file = written(tmp_path, reading + HEAD + "    return [[FIRST, 4, 5]] * runs\n")
    for first in (1, 2):
        Image.new("L", (1, 1), first).save(tmp_path / "a.png")
        assert track(SCENE, GAZE, file, runs=2).chosen[0, 0, 0] == first


def test_a_model_that_cannot_repeat_itself_is_pointed_out(tmp_path):
    guess = HEAD + "    return {}.random((runs, 8)).argsort()[:, :4]\n"
    assert not load_model(written(tmp_path, guess.format("rng"))).caveats
    assert "cannot be repeated" in load_model(written(tmp_path, guess.format("np.random"))).caveats[0]
