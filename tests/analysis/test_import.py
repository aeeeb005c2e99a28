"""A planted study is saved as labs save theirs, and must come back as it was."""

import re
import shlex
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from typer.testing import CliRunner

from analysis.cli import app
from analysis.errors import AnalysisError
from analysis.importing.folder import import_folder
from analysis.importing.map import Map
from analysis.importing.patterns import match
from analysis.importing.template import starting_map
from analysis.sources import load_cohort, open_source
from experiment.record.errors import RecordError
from experiment.study.errors import StudyError
from experiment.study.reading import read_settings
from stimuli.reading.problems import Problem
from tests.test_manual import COMMAND, examples

PX_PER_DEG = 60 * np.tan(np.radians(1)) * 1920 / 53
PEOPLE, TRIALS = ("s01", "s02"), (1, 2, 3)
TIME_S = np.arange(181) / 60
GAZE_S = np.arange(-50, 800) / 250
RECIPE, GAZE_SECTION = (text for language, text in examples("import") if language == "yaml")


def objects_deg(scene, time_s):
    """(times, 4, 2). The first two are targets."""
    phase = np.add.outer(time_s, scene * 2 + np.array([0, 0.7, 3, 4]))
    return np.stack([8 * np.cos(phase), 5 * np.sin(1.3 * phase)], axis=-1)


def gaze_deg(scene, time_s):
    return objects_deg(scene, time_s)[:, :2].mean(axis=1)


def tracker_px(xy_deg):
    return xy_deg * PX_PER_DEG * (1, -1) + (960, 540)


def onset_ms(trial):
    return 10_000 * trial + 1000


def asc(showings):
    """Each showing is its number in the file, its scene, and further messages."""
    lines = ["MSG\t1 DISPLAY_COORDS 0 0 1919 1079"]
    for index, (number, scene, *messages) in enumerate(showings, start=1):
        time_ms = onset_ms(index) + (1000 * GAZE_S).round().astype(int)
        lines += [f"MSG\t{time_ms[0] - 9} TRIALID {number}", f"START\t{time_ms[0]} \tRIGHT\tSAMPLES\tEVENTS"]
        lines += ["SAMPLES\tGAZE\tRIGHT\tRATE\t 250.00\tTRACKING\tCR\tFILTER\t2"]
        lines += [f"MSG\t{onset_ms(index)} {text}" for text in (f"motion starts, track {scene}", *messages)]
        xy_px = tracker_px(gaze_deg(scene, GAZE_S))
        lines += [f"{t}\t{x:.1f}\t{y:.1f}\t900.0\t..." for t, (x, y) in zip(time_ms, xy_px, strict=True)]
        lines += [f"END\t{time_ms[-1] + 1} \tSAMPLES\tEVENTS\tRES\t35.0\t35.0"]
    return "\n".join(lines) + "\n"


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_text(content, encoding="utf-8")
    else:
        content.to_csv(path, index=False, sep="\t" if path.suffix == ".tsv" else ",")


def track(scene):
    xy_px = objects_deg(scene, TIME_S).reshape(len(TIME_S), -1) * PX_PER_DEG
    table = pd.DataFrame(xy_px, columns=[f"{axis}{n}" for n in (1, 2, 3, 4) for axis in "xy"])
    return table.assign(Frame=np.arange(1, len(TIME_S) + 1))


def samples(trial):
    x, y = (tracker_px(gaze_deg(trial, GAZE_S)) / (1920, 1080)).T
    table = pd.DataFrame(
        {"Trial": trial, "Timestamp": onset_ms(trial) + 1000 * GAZE_S, "GazeX": x, "GazeY": y}
    )
    table = table.assign(MotionOnset=onset_ms(trial), Validity=0)
    table.loc[100:104, ["GazeX", "GazeY"]] = -1
    table.loc[200:204, "Validity"] = 4
    return table


@pytest.fixture
def lab(tmp_path):
    """The folder of docs/reference/import.md. Trial n shows scene n."""
    folder = tmp_path / "lab"
    results = pd.DataFrame({"Trial": [99, *TRIALS], "Phase": ["practice", "test", "Test", "test"]})
    results = results.assign(Track=[9, *TRIALS], Speed=6, Targets=2, PctCorrect=[0, 100, 50, 0])
    for person in PEOPLE:
        save(folder / f"eye/{person}.asc", asc([(trial - 1, trial) for trial in TRIALS]))
        save(folder / f"results/{person}.csv", results.assign(Onset=onset_ms(results["Trial"])))
        save(folder / f"samples/{person}.tsv", pd.concat(map(samples, TRIALS)))
    for scene in TRIALS:
        save(folder / f"tracks/track{scene:02}.csv", track(scene))
    return folder


@pytest.fixture(autouse=True)
def undrawn(request, monkeypatch):
    """Drawing takes longer than all the rest, so only one test does it."""
    if "recipe" not in request.node.name:
        monkeypatch.setattr("analysis.importing.folder.write_alignment", lambda *_: None)


def run(lab, **changes):
    """Import with the recipe's map. A change to a section is merged into it, and None drops a key."""
    settings = yaml.safe_load(RECIPE) | (yaml.safe_load(GAZE_SECTION) if "gaze" in changes else {})
    if changes.keys() & {"gaze", "fixations"}:
        del settings["recordings"]
    for name, change in changes.items():
        settings[name] = settings.get(name, {}) | change if isinstance(change, dict) else change
    save(lab.parent / "map.yaml", yaml.safe_dump(settings))
    return "\n".join(import_folder(lab, lab.parent / "map.yaml", lab.parent / "tables")[1])


@pytest.mark.parametrize("copy", ["s01 (1)", "s01 - Kopie", "Copy of s01"])
def test_a_copy_of_someones_file_is_not_another_person(lab, copy):
    (lab / f"results/{copy}.csv").write_bytes((lab / "results/s01.csv").read_bytes())
    with pytest.raises(AnalysisError, match=rf"{re.escape(copy)} has the same trials and scores as s01"):
        run(lab)


def test_many_samples_go_to_a_file_for_each_participant_and_read_the_same(lab, monkeypatch):
    run(lab)
    whole, tables = load_cohort(lab.parent / "tables"), lab.parent / "tables"
    monkeypatch.setattr("analysis.writing.exchange.plain_tables.MOST_SAMPLES_IN_ONE", 1000)
    run(lab)
    first, second = sorted((tables / "gaze_parts").iterdir())
    assert not (tables / "gaze.csv").exists()
    assert_planted(lab)
    pd.testing.assert_frame_equal(load_cohort(tables).trials, whole.trials)

    retyped = pd.read_parquet(second).assign(participant="S02").sort_values("time_s")
    retyped.to_csv(second.with_name("s02.CSV"), index=False, sep=";", decimal=",")
    second.rename(tables / "gaze_parts" / "._0002.parquet")
    pd.testing.assert_frame_equal(load_cohort(tables).trials, whole.trials)

    first.with_name("s03.xlsx").touch()
    assert any("s03.xlsx is not read" in notice for notice in open_source(tables).notices)

    first.with_name("copy.parquet").write_bytes(first.read_bytes())
    with pytest.raises(AnalysisError, match=r"copy\.parquet: participant s01, trial 1 is also in 0001"):
        load_cohort(tables)
    first.rename(tables / "gaze.parquet")
    with pytest.raises(AnalysisError, match=r"both gaze\.parquet and gaze_parts"):
        load_cohort(tables)


@pytest.mark.skipif(sys.platform == "win32", reason="links need an administrator")
def test_recordings_may_lie_behind_a_link_and_have_decimal_commas(lab):
    (lab / "eye").symlink_to((lab / "eye").rename(lab.parent / "server"))
    save(lab / "eye/s01.asc", re.sub(r"(\d)\.(\d)", r"\1,\2", asc([(trial - 1, trial) for trial in TRIALS])))
    run(lab)
    assert_planted(lab)


def assert_planted(lab, gaze=True):
    trials = list(open_source(lab.parent / "tables").trials(""))
    assert [(t.participant, t.n_correct) for t in trials] == [(p, n) for p in PEOPLE for n in (2, 1, 0)]
    for trial, scene in zip(trials, 2 * TRIALS, strict=True):
        np.testing.assert_allclose(trial.scene.xy_deg, objects_deg(scene, TIME_S), atol=1e-4)
        np.testing.assert_allclose(trial.scene.time_s, TIME_S, atol=1e-6)
        assert trial.scene.is_target.tolist() == [True, True, False, False]
        if gaze:
            seen = np.isfinite(trial.trace.xy_deg[:, 0])
            assert seen.sum() > 170
            planted = gaze_deg(scene, trial.trace.time_s[seen])
            np.testing.assert_allclose(trial.trace.xy_deg[seen], planted, atol=0.002)
    return trials


def test_the_recipe_runs_as_written(lab, monkeypatch):
    monkeypatch.chdir(lab.parent)
    for language, text in examples("import"):
        if text == RECIPE:
            save(lab.parent / "map.yaml", text)
        for _, arguments in COMMAND.findall(text) if language == "sh" else ():
            result = CliRunner().invoke(app, shlex.split(arguments), catch_exceptions=False)
            assert result.exit_code == 0, result.output
    assert {trial.factors["speed_deg_s"] for trial in assert_planted(lab)} == {6}
    first, chosen = ((lab.parent / name).read_bytes() for name in ("tables/alignment.png", "s02.png"))
    assert first.startswith(b"\x89PNG")
    assert first != chosen


def test_a_gaze_table_loses_only_its_coded_samples(lab):
    assert run(lab, gaze={}).endswith(".csv: `only` leaves out the rows whose phase is 'practice' (2).")
    lost = np.isnan(assert_planted(lab)[0].trace.xy_deg[:, 0])
    assert lost.nonzero()[0].tolist() == [*range(100, 105), *range(200, 205)]


def test_gaze_with_no_trial_numbers_is_cut_at_the_trials_onsets(lab):
    columns = yaml.safe_load(RECIPE)["trials"]["columns"] | {"onset": "Onset"}
    run(lab, trials={"columns": columns}, gaze={"columns": {"time": "Timestamp", "x": "GazeX", "y": "GazeY"}})
    assert_planted(lab)


def test_gaze_is_cut_at_its_messages_and_a_repeat_can_count(lab):
    table = pd.concat(map(samples, (7, *TRIALS))).assign(Trial=np.repeat([2, *TRIALS], len(GAZE_S)))
    table["Note"] = ("go " + table["Trial"].astype(str)).where(table.index == 50)
    for person in PEOPLE:
        save(lab / f"samples/{person}.tsv", table)
    gaze = {"columns": {"time": "Timestamp", "x": "GazeX", "y": "GazeY"}}
    gaze |= {"onset": "message", "onset_message": "go <trial>"}
    with pytest.raises(AnalysisError, match="trial 2 comes 2 times"):
        run(lab, gaze=gaze)
    run(lab, gaze=gaze, repeated="last")
    assert_planted(lab)


def test_a_study_with_no_gaze_comes_in(lab):
    run(lab, recordings=None)
    assert not any(trial.trace for trial in assert_planted(lab, gaze=False))


@pytest.mark.parametrize(
    ("unit", "origin", "y_points", "from_px"),
    [
        ("px", "bottom_left", "up", lambda x, y: (x + 960, y + 540)),
        ("px", [400, 300], "down", lambda x, y: (x + 400, 300 - y)),
        ("mm", "top_left", "down", lambda x, y: ((x + 960) * 530 / 1920, (540 - y) * 530 / 1920)),
        ("norm", "centre", "up", lambda x, y: (x / 960, y / 540)),
        ("height", "centre", "up", lambda x, y: (x / 1080, y / 1080)),
    ],
)
def test_a_long_table_in_any_unit_gives_the_same_degrees(lab, unit, origin, y_points, from_px):
    wide = pd.concat(track(scene).assign(Track=scene) for scene in TRIALS)
    long = (
        pd.wide_to_long(wide, ["x", "y"], ["Track", "Frame"], "Dot")
        .reset_index()
        .sample(frac=1, random_state=0)
    )
    long["x"], long["y"] = from_px(long["x"], long["y"])
    save(lab / "long.csv", long.assign(Cued=long["Dot"] < 3))
    columns = {"scene": "Track", "time": "Frame", "object": "Dot", "x": "x", "y": "y", "is_target": "Cued"}
    space = {"unit": unit, "origin": origin, "y_points": y_points}
    run(lab, recordings=None, trajectories={"files": "long.csv", "columns": columns, "onset": 1, **space})
    assert_planted(lab, gaze=False)


def test_one_table_can_hold_everything_with_trials_counted_in_blocks(lab):
    frames = [
        track(scene).assign(Who=person, Block=block, N=n, Clicks=clicks, x5=0, y5=0)
        for person in PEOPLE
        for scene, block, n, clicks in [(1, 1, 1, "[2, 1]"), (2, 1, 2, "01;04"), (3, 2, 1, "3 4")]
    ]
    table = pd.concat(frames)
    save(lab / "all.csv", table.assign(ex=(table.x1 + table.x2) / 2, ey=(table.y1 + table.y2) / 2))
    ids, paths = (
        {"participant": "Who", "block": "Block", "trial": "N"},
        yaml.safe_load(RECIPE)["trajectories"],
    )
    run(
        lab,
        trial_id=["block", "trial"],
        scene_id=["block", "trial"],
        trials={"files": "all.csv", "columns": ids | {"selected": "Clicks"}, "only": {}, "other_columns": {}},
        trajectories={
            "files": "all.csv",
            "columns": ids | paths["columns"],
            "targets": [1, 2],
            "lost": {"x": 0, "y": 0},
        },
        gaze=paths
        | {"files": "all.csv", "columns": ids | {"time": "Frame", "x": "ex", "y": "ey"}, "lost": []},
    )
    assert [trial.trial for trial in assert_planted(lab)[:3]] == ["1_1", "1_2", "2_1"]


def test_fixations_with_durations_come_in_seconds(lab):
    start_s = np.arange(15) / 5
    for person in PEOPLE:
        for trial in TRIALS:
            x, y = gaze_deg(trial, start_s + 0.1).T
            table = pd.DataFrame({"from": 1000 * start_s + 2000, "for": 180, "x": x, "y": y})
            save(lab / f"fix/{person.upper()}_00{trial}.CSV", table)
    section = {"files": "fix/<participant>_<trial>.csv", "time_unit": "ms", "onset": 0, "onset_delay_s": 2}
    section |= {"columns": {"start": "from", "duration": "for", "x": "x", "y": "y"}}
    run(lab, fixations=section | {"unit": "deg", "origin": "centre", "y_points": "up"})
    found = assert_planted(lab, gaze=False)[-1].trace.fixations
    np.testing.assert_allclose([found.start_s, found.end_s], [start_s, start_s + 0.18], atol=1e-6)
    np.testing.assert_allclose(found.xy_deg, gaze_deg(3, start_s + 0.1), atol=1e-5)


@pytest.mark.parametrize("change", [{"repeated": "last"}, {"recordings": {"abort_message": "ABORT*"}}])
def test_a_trial_shown_twice_is_refused_until_the_map_says_which_counts(lab, change):
    save(lab / "eye/s02.asc", asc([(0, 1), (1, 7, "ABORTED"), (2, 3), (1, 2)]))
    with pytest.raises(AnalysisError, match=r"s02\.asc: participant s02, trial 2 comes 2 times"):
        run(lab)
    run(lab, **change)
    assert_planted(lab)


def test_trials_that_are_only_counted_must_be_as_many_as_the_listed_ones(lab):
    counted = {"trial_message": "TRIALID *", "add_to_trial": None}
    run(lab, recordings=counted)
    for person in PEOPLE:
        save(lab / f"eye/{person}.asc", asc([(0, scene) for scene in (9, *TRIALS)]))
    with pytest.raises(AnalysisError, match="its 4 trials have no numbers"):
        run(lab, recordings=counted)
    run(lab, recordings=counted | {"add_to_trial": -1})
    assert_planted(lab)


def test_a_repeated_trials_gaze_is_left_out_where_its_showing_is_unknown(lab):
    results = pd.read_csv(lab / "results/s02.csv")
    save(lab / "results/s02.csv", pd.concat([results[2:3].assign(PctCorrect=0), results]))
    gaze = {"columns": {"trial": "Trial", "time": "Timestamp", "x": "GazeX", "y": "GazeY"}}
    notices = run(lab, repeated="last", gaze=gaze | {"onset": "first_row", "onset_delay_s": 0.2})
    assert "s02, trial 2 was shown twice" in notices
    assert [(t.participant, t.trial) for t in assert_planted(lab, gaze=False) if not t.trace] == [
        ("s02", "2")
    ]


@pytest.mark.parametrize(
    ("stretches_s", "said", "kept"),
    [
        pytest.param([(0, 2), (20, 23)], "trial 2 seems to have been shown twice", False, id="shown later"),
        pytest.param([(0, 1), (3, 6)], "may have been shown twice", True, id="shown again at once"),
        pytest.param([(0, 3), (20, 23)], "may have been shown twice", True, id="whole, then again"),
        pytest.param([(0, 0.2), (2, 3)], None, True, id="lost samples"),
        pytest.param([(0, 1), (1.3, 2.9), (3.2, 8), (10, 20)], None, True, id="blinks and a slow answer"),
    ],
)
def test_a_first_row_is_not_trusted_where_a_trials_rows_begin_again(lab, stretches_s, said, kept):
    time_s = np.concatenate([np.arange(*stretch, 0.004) for stretch in stretches_s])
    second = pd.DataFrame({"Trial": 2, "Timestamp": 5e4 + 1000 * time_s, "GazeX": 0.5, "GazeY": 0.5})
    save(lab / "samples/s02.tsv", pd.concat([samples(1), samples(3), second.assign(Validity=0)]))
    gaze = {"columns": {"trial": "Trial", "time": "Timestamp", "x": "GazeX", "y": "GazeY"}}
    notices = run(lab, gaze=gaze | {"onset": "first_row"})
    assert said in notices if said else "twice" not in notices
    assert bool(list(open_source(lab.parent / "tables").trials_of("s02"))[1].trace) == kept


def test_an_import_replaces_an_earlier_one_but_joins_no_other_tables(lab):
    run(lab)
    run(lab, recordings=None)
    assert not (lab.parent / "tables/gaze.csv").exists()
    save(lab.parent / "tables/gaze.tsv", "mine")
    with pytest.raises(RecordError, match=r"gaze\.tsv: exists"):
        run(lab, recordings=None)


@pytest.mark.parametrize("name", ["probe_dots.csv", "cue_paths.parquet", "protocols.json"])
def test_an_import_joins_nothing_that_an_export_left(lab, name):
    save(lab.parent / "tables" / name, "left over")
    with pytest.raises(RecordError, match=f"{name}: exists"):
        run(lab, recordings=None)


def test_trials_that_do_not_pair_up_are_named(lab):
    save(lab / "eye/s02.asc", asc([(0, 1), (1, 2), (50, 3)]))
    notices = run(lab)
    assert re.search("left out 1 trial of `recordings` that `trials` lacks.* s02, trial 51", notices)
    assert re.search("`recordings` lacks 1 of 6 trials.* s02, trial 3", notices)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"recordings": {"add_to_trial": None}}, "0 to 2 in `recordings`, but 1 to 3 .* `add_to_trial: 1`"),
        ({"recordings": {"onset_message": "motion"}}, "(?s)no message fits.* 3 like: motion starts, track 1"),
        ({"recordings": {"onset_message": "*r*"}}, "trial 1 has 2 onsets"),
        ({"recordings": {"onset_message": "*track <trial>"}}, "count differently"),
        ({"recordings": {"files": "<participant>.asc"}}, "no file fits .* as in eye/s01.asc"),
        ({"recordings": {"files": "eye/*.asc"}}, "does not say where its participant is"),
        (
            {"recordings": {"files": "eye/s<participant>.asc"}},
            "No trial of `recordings`, such as participant 01",
        ),
        ({"recordings": {"files": "eye/{participant}.asc"}}, "may hold .* <participant>"),
        ({"recordings": {"onset_dealy_s": 1}}, "Did you mean `onset_delay_s`"),
        ({"screen": {"size_px": [1024, 768]}}, r"to \(1919, 1079\) px"),
        ({"screen": {"distance_cm": None}}, "does not say enough"),
        ({"screen": {"distance_cm": 600}}, "distance_cm is 600. Give it in centimetres"),
        ({"screen": {"distance_cm": 0.6}}, "distance_cm is 0.6. Give it in centimetres"),
        ({"screen": {"width_cm": 530}}, "530 cm wide, seen from 60 cm, cannot be right"),
        ({"trajectories": {"columns": {"time": "Frame", "x": "x<object>", "y": "x<object>"}}}, "x and y"),
        ({"gaze": {"columns": {"time": "Timestamp", "x": "GazeX", "y": "gazex"}}}, "gazex as both x and y"),
        ({"trajectories": {"unit": "deg"}}, r"track01\.csv: scene 1 .* looks like pixels"),
        ({"trajectories": {"targets": [0, 1]}}, "objects 1 2 3 4, but the targets 0 1"),
        ({"trajectories": {"targets": [1, 2, 3]}}, "other targets"),
        ({"gaze": {"y_points": "up"}}, "Most gaze in `gaze` is off the screen"),
        ({"trials": {"only": {}}}, "scene 9 is in no file"),
        ({"trials": {"only": {"Stage": 1}}}, "no column stage. .* trial, phase, track"),
        (
            {
                "trials": {
                    "columns": {
                        "trial": "Trial",
                        "scene": "Track",
                        "n_targets": "Targets",
                        "share_correct": "PctCorrect",
                    }
                }
            },
            "counts to 1 or to 100",
        ),
    ],
)
def test_a_wrong_map_is_refused_by_name_and_writes_nothing(lab, change, message):
    with pytest.raises((AnalysisError, StudyError), match=message):
        run(lab, **change)
    assert not list(lab.parent.glob("tables/*"))


def test_shares_are_not_taken_for_percentages(lab):
    results = pd.read_csv(lab / "results/s01.csv")
    save(lab / "results/s01.csv", results.assign(PctCorrect=results["PctCorrect"] / 100))
    with pytest.raises(AnalysisError, match=r"s01, trial 1 has an accuracy of 1\.0%.* counts to 1 or to 100"):
        run(lab)


def test_rows_of_two_eyes_are_not_mixed(lab):
    one = pd.concat(map(samples, TRIALS))
    save(lab / "samples/s02.tsv", pd.concat([one, one.assign(GazeX=one.GazeX + 0.01)]))
    with pytest.raises(AnalysisError, match="s02, trial 1 has several rows at time"):
        run(lab, gaze={})


def test_a_starting_map_shows_the_folder_and_guesses_nothing(lab):
    save(path := lab.parent / "map.yaml", text := starting_map(lab))
    for seen in (
        "3 like: TRIALID 0",
        "size_px: [1920, 1080]",
        "trial, phase, track",
        "tracks/track*.csv: 3 files",
    ):
        assert seen in text
    save(path, text.replace("files: null", "files: a.csv"))
    with pytest.raises(StudyError) as refusal:
        read_settings(path, Map)
    for key in ("onset_message", "time_unit", "onset", "unit", "origin", "y_points"):
        assert f".{key}: the value is empty" in str(refusal.value)


def test_a_pattern_is_never_a_regular_expression():
    assert match("a.(<trial>)+", "A.(3)+") == {"trial": "3"}
    assert match("a.<trial>", "ab3") is None


def test_a_real_edf_gives_its_published_gaze_table(shared, tmp_path):
    (tmp_path / "map.yaml").write_text(
        "screen: {size_px: [800, 600], px_per_deg: 20.9}\n"
        "recordings:\n"
        "  files: raw/<participant>.edf\n"
        "  trial_message: TRIALID <trial>\n"
        "  onset_message: '*trialnum=<trial>'\n"
        "  onset_delay_s: 1.206\n"
        "  add_to_trial: 1\n",
        encoding="utf-8",
    )
    import_folder(shared / "real/ellipse", tmp_path / "map.yaml", tmp_path / "out")
    theirs = pd.read_parquet(shared / "real/ellipse/gaze.parquet", filters=[("participant", "=", "p01")])
    ours = pd.read_csv(tmp_path / "out/gaze.csv")
    both = pd.merge(*(t.round({"time_s": 3}) for t in (theirs, ours)), on=["participant", "trial", "time_s"])
    assert len(both) == len(theirs)
    both = both[(both.x_deg_x.abs() < 400 / 20.9) & (both.y_deg_x.abs() < 300 / 20.9)]
    assert np.hypot(both.x_deg_x - both.x_deg_y, both.y_deg_x - both.y_deg_y).to_numpy().max() < 0.05


def test_a_study_can_overrule_the_refusal_of_everyones_gaze(lab, monkeypatch):
    flipped = Problem("y looks flipped", "Check it.", True)
    monkeypatch.setattr(
        "analysis.cohorts.checks.verdicts.gaze_problems", lambda *_: ({"": [flipped]}, pd.DataFrame())
    )
    with pytest.raises(AnalysisError, match="trusted_gaze"):
        run(lab)
    save(study := lab.parent / "mine.yaml", "exclusion: {trusted_gaze: [all]}")
    arguments = [
        "import",
        lab,
        "--map",
        lab.parent / "map.yaml",
        "--out",
        lab.parent / "out",
        "--study",
        study,
    ]
    said = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout
    assert "6 with usable gaze" in said
    assert (load_cohort(lab.parent / "out").trials["gaze_status"] == "ok").sum() == 6


def test_a_map_states_the_question_the_territories_and_clicks_in_its_own_unit(lab):
    clicks_px = np.array([objects_deg(scene, TIME_S[-1:])[0, 1] for scene in TRIALS]) * PX_PER_DEG
    results = pd.DataFrame({"Trial": TRIALS, "Track": TRIALS, "Targets": 2, "Asked": [2, 1, 2]})
    for person in PEOPLE:
        save(
            lab / f"results/{person}.csv",
            results.assign(X=clicks_px[:, 0] + PX_PER_DEG / 10, Y=clicks_px[:, 1]),
        )
    for scene in TRIALS:
        save(
            lab / f"tracks/track{scene:02}.csv",
            track(scene).assign(Ring1="a", Ring2="b", Ring3="a", Ring4="b"),
        )
    ids = {"trial": "Trial", "scene": "Track", "n_targets": "Targets"}
    asked = {"response_kind": "locate", "other_columns": {"probed": "Asked"}, "only": {}}
    paths = {"time": "Frame", "x": "x<object>", "y": "y<object>", "territory": "Ring<object>"}
    run(
        lab,
        trials=asked | {"columns": ids | {"clicked_x": "X", "clicked_y": "Y"}},
        trajectories={"columns": paths},
    )
    trials = load_cohort(lab.parent / "tables").trials
    assert set(trials["chance_accuracy"]) == {0.5}
    assert trials["click_error_deg"][trials["probed"] == "2"].tolist() == pytest.approx([0.1] * 4, abs=1e-4)
