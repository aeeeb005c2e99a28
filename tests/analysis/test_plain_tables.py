"""Tables as people save them give the clean result, or a message that names the cause."""

import csv
import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from analysis.commands.simulate import simulate
from analysis.errors import AnalysisError
from analysis.sources import load_cohort
from analysis.writing.tables import write_csv
from experiment.record.errors import RecordError
from stimuli.errors import DataError
from stimuli.reading import parsing

TIME_S = np.arange(40) / 20
TABLES = ("trajectories", "trials", "gaze")


def clean_tables():
    trajectories = pd.DataFrame(
        (scene, t, name, int(name == "2"), x + speed * t, 1.5 * x - 1)
        for scene, speed in (("a", 2.0), ("b", 4.0))
        for x, name in enumerate(("1", "2", "10"))
        for t in TIME_S
    ).set_axis(["scene", "time_s", "object", "is_target", "x_deg", "y_deg"], axis=1)
    trials = pd.DataFrame(
        [("007", "2", "a", 1, "2", 0.5), ("007", "10", "b", 0, "10", 1.5), ("NA", "1", "a", 0, "1", 1.5)],
        columns=["participant", "trial", "scene", "n_correct", "selected", "contrast"],
    )
    gaze = pd.DataFrame(
        (who, trial, t, -3.25 if t < 1 else 4.5, float(row))
        for row, (who, trial) in enumerate(zip(trials.participant, trials.trial, strict=True))
        for t in TIME_S
    ).set_axis(["participant", "trial", "time_s", "x_deg", "y_deg"], axis=1)
    return dict(zip(TABLES, (trajectories, trials, gaze), strict=True))


def of_first_trial(**columns):
    return pd.DataFrame({"participant": "007", "trial": "2", **columns})


def load(folder, save=lambda table: table.to_csv(index=False), **changes):
    """As `simulate` loads it."""
    for name, table in (dict.fromkeys(changes) | clean_tables()).items():
        content = save(changes.get(name, lambda same: same)(table))
        (folder / f"{name}.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_cohort(folder, quality=False)


def assert_is_the_planted_cohort(cohort):
    trials = cohort.trials
    assert cohort.notices == ()
    assert trials[["participant", "trial", "scene"]].to_numpy().tolist() == [
        ["007", "2", "a"],
        ["007", "10", "b"],
        ["NA", "1", "a"],
    ]
    assert trials[["speed_deg_s", "contrast", "accuracy"]].to_numpy().tolist() == [
        [2, 0.5, 1],
        [4, 1.5, 0],
        [2, 1.5, 0],
    ]
    assert (cohort.selected, cohort.factors) == ([(1,), (2,), (0,)], ["load", "speed_deg_s"])
    assert cohort.covariates == ("contrast",)
    assert cohort.scenes["b"].is_target.tolist() == [False, True, False]
    np.testing.assert_allclose(cohort.scenes["b"].xy_deg[-1], [[7.8, -1], [8.8, 0.5], [9.8, 2]])
    for row, gaze in enumerate(cohort.gaze):
        assert gaze.xy_deg.tolist() == [[-3.25, row]] * 20 + [[4.5, row]] * 20


SAVED_AS = {
    "clean": lambda t: t.to_csv(index=False),
    "semicolons and decimal commas": lambda t: t.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": lambda t: t.to_csv(index=False, decimal=","),
    "tabs": lambda t: t.to_csv(index=False, sep="\t"),
    "Windows": lambda t: "\ufeff" + t.to_csv(index=False, lineterminator="\r\n"),
    "old Mac": lambda t: t.to_csv(index=False, lineterminator="\r"),
    "upper case": lambda t: t.rename(columns=str.upper).to_csv(index=False),
    "reordered": lambda t: t[t.columns[::-1]].sample(frac=1, random_state=0).to_csv(index=False),
    "with an index": lambda t: t.to_csv(),
    "a named index": lambda t: t.to_csv(index_label="Unnamed: 0"),
    "R": lambda t: t.to_csv(index_label="X", quoting=csv.QUOTE_NONNUMERIC),
    "Excel's hint": lambda t: "sep=;\n" + t.to_csv(index=False, sep=";").replace("\n", ";;\n"),
    "a separator after each value": lambda t: (
        t.to_csv(index=False).replace("\n", ",\n").replace(",\n", "\n", 1)
    ),
    "ids held as floats": lambda t: t.astype(
        {"trial": float} if "x_deg" in t and "trial" in t else {}
    ).to_csv(),
    "an empty column": lambda t: t.assign(notes=None).to_csv(index=False),
    "blank rows": lambda t: t.to_csv(index=False).replace("\n", "\n\n,,,,\n  \n", 2),
    "title": lambda t: "My study, 2026\n\n" + t.to_csv(index=False),
    "title and decimal commas": lambda t: "\nMy study\n\n" + t.to_csv(index=False, sep=";", decimal=","),
    "spaces": lambda t: t.to_csv(index=False).replace(",", " , "),
    "TRUE": lambda t: t.replace({"is_target": {1: "TRUE", 0: "False"}}).to_csv(index=False),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_usual_way_of_saving_gives_the_same_cohort(form, tmp_path):
    assert_is_the_planted_cohort(load(tmp_path, SAVED_AS[form]))
    assert_is_the_planted_cohort(load_cohort(tmp_path))


def test_a_spreadsheet_may_take_the_zeros_off_objects_and_an_export_may_pad_ids(tmp_path):
    def as_saved(trials):
        asked = {"response_kind": "pick", "probed": "2"}
        return trials.drop(columns="n_correct").assign(**asked, participant=["007\0", "007", "NA"])

    cohort = load(tmp_path, trajectories=lambda t: t.assign(object=t["object"].str.zfill(2)), trials=as_saved)
    assert cohort.trials[["participant", "probed"]].to_numpy().tolist()[:2] == [["007", "02"]] * 2
    assert cohort.trials["n_correct"].tolist() == [1, 0, 0]


def test_a_row_of_units_leaves_the_factors_of_scenes_numbers(tmp_path):
    scenes = pd.DataFrame({"scene": ["-", "a", "b"], "gap": ["deg", 1.5, 10]})
    assert load(tmp_path, scenes=lambda _: scenes).trials["gap"].tolist() == [1.5, 10, 1.5]


def test_thousands_are_not_taken_for_decimals(tmp_path):
    (path := tmp_path / "a.csv").write_text('x,y\n960,"1,250"\n"1,024","0,5"\n', encoding="utf-8")
    assert parsing.read_table(path, {"y": "number"})["y"].tolist() == [1.25, 0.5]
    with pytest.raises(DataError, match="x has whole numbers and commas"):
        parsing.read_table(path, {"x": "number"})


def test_parquet_gives_the_same_cohort(tmp_path):
    for name, table in clean_tables().items():
        table = table.astype({"trial": int} if "trial" in table else {"is_target": bool})
        if "selected" in table:
            table = table.assign(selected=[[int(name)] for name in table.selected], notes=None)
        table = table.sample(frac=1, random_state=0).convert_dtypes()
        table.rename(columns=str.title).to_parquet(tmp_path / f"{name.title()}.parquet")
    assert_is_the_planted_cohort(load_cohort(tmp_path))


@pytest.mark.parametrize(
    ("table", "change", "message"),
    [
        ("gaze", lambda t: t.assign(x_deg=t.x_deg * 33 + 960 + t.time_s), "looks like pixels"),
        ("gaze", lambda t: t.assign(x_deg=t.x_deg * 15), "or millimetres"),
        ("gaze", lambda t: t.assign(time_s=t.time_s * 1000), "milliseconds"),
        ("gaze", lambda t: t.assign(time_s=t.time_s + 5000), "tracker's clock"),
        (
            "gaze",
            lambda t: pd.concat([t, t[3:4]]),
            "duplicate rows for participant 007, trial 2 at time 0.15",
        ),
        ("gaze", lambda t: t.assign(participant="s7"), "Write the ids alike"),
        ("gaze", lambda t: t.rename(columns={"x_deg": "x_px"}), "no column x_deg"),
        (
            "gaze",
            lambda t: t.assign(x_deg=t.x_deg.astype(str).mask(t.index == 5, "left")),
            "line 7: x_deg is 'left'",
        ),
        (
            "gaze",
            lambda t: t.assign(x_deg=t.x_deg.astype(str).mask(t.index == 5, "1,234")),
            "points and commas",
        ),
        ("gaze", lambda t: t.assign(trial=t.trial.mask(t.index == 5)), "trial is missing"),
        ("trajectories", lambda t: t.assign(is_target=0), "scene a has no targets"),
        ("trajectories", lambda t: t.assign(is_target="target?"), "Write 1 or 0"),
        (
            "trajectories",
            lambda t: t.assign(is_target=t.is_target.mask(t.index == 0, 1)),
            "on some rows only",
        ),
        ("trajectories", lambda t: t.assign(x_deg=t.x_deg * 33), "pixels"),
        ("trajectories", lambda t: t.assign(time_s=t.time_s * 1000), "milliseconds"),
        ("trajectories", lambda t: pd.concat([t, t[:1]]), "duplicate rows for scene a, object 1"),
        ("trajectories", lambda t: t.drop(index=45), "only one of objects 1 and 2 at time_s 0.25"),
        ("trajectories", lambda t: t.assign(object=t.index.astype(str)), "limit is 64"),
        ("trajectories", lambda t: t.assign(x_deg=t.x_deg / 10, y_deg=t.y_deg / 10), "shares of the screen"),
        ("trials", lambda t: t.assign(scene="c"), "scene c has no trajectory"),
        ("trials", lambda t: pd.concat([t, t[:1]]), "duplicate rows"),
        ("trials", lambda t: t.assign(n_correct=75), "from 0 to 1"),
        ("trials", lambda t: t.assign(n_correct=1), "0 of the selected objects"),
        ("trials", lambda t: t.assign(selected="1 2"), "Name one object"),
        ("trials", lambda t: t.assign(load=3), "has load 3"),
        ("trials", lambda t: t.assign(data_kind=["eyelink", "mouse", "mouse"]), "mixes eyelink and mouse"),
        ("trials", lambda t: t.assign(speed_deg_s="fast"), "speed_deg_s is 'fast'"),
        ("trials", lambda t: t[:0], "no rows"),
        ("fixations", lambda _: of_first_trial(start_s=[0, 0.1], end_s=1, x_deg=0, y_deg=0), "overlap"),
        ("flips", lambda _: of_first_trial(time_s=TIME_S * 1000, scene_time_s=TIME_S), "in seconds"),
        ("flips", lambda _: of_first_trial(time_s=TIME_S, scene_time_s=TIME_S * 20), "in seconds"),
    ],
)
def test_what_is_ambiguous_or_implausible_is_refused_by_file_and_cause(table, change, message, tmp_path):
    with pytest.raises(AnalysisError, match=rf"{table}\.csv.*{re.escape(message)}"):
        load(tmp_path, **{table: change})


def test_another_encoding_is_refused(tmp_path):
    with pytest.raises(AnalysisError, match="UTF-8"):
        load(tmp_path, lambda table: table.to_csv(index=False).encode("utf-16"))


def test_another_encoding_is_refused_far_into_the_file(tmp_path):
    def save(table):
        return table.to_csv(index=False).replace("NA,1,1.95", "Zoë,1,1.95").encode("latin-1")

    with pytest.raises(AnalysisError, match=r"gaze\.csv.*UTF-8"):
        load(tmp_path, save)


def test_line_breaks_in_cells_survive_the_seams_of_a_large_table(tmp_path):
    notes = [f"note {row}\nand more" for row in range(100_000)]
    pd.DataFrame({"time_s": range(100_000), "note": notes}).to_csv(tmp_path / "t.csv", index=False)
    table = parsing.read_table(tmp_path / "t.csv", {"time_s": "number"}, others=True)
    assert table["note"].tolist() == notes


def test_a_header_alone_is_a_table_without_rows_even_with_no_line_break(tmp_path):
    (tmp_path / "t.csv").write_text("trial,time_s", encoding="utf-8")
    assert len(parsing.read_table(tmp_path / "t.csv", {"trial": "text", "time_s": "number"})) == 0


def test_a_console_that_cannot_print_a_symbol_does_not_stop_a_command(tmp_path):
    load(tmp_path)
    command = [sys.executable, "-m", "analysis", "simulate", tmp_path, "--out", tmp_path / "m.csv"]
    run = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True)
    assert b"3 trials ? 100 runs" in run.stdout


def test_words_in_another_case_are_one_level_and_codes_are_not(tmp_path):
    cohort = load(
        tmp_path, trials=lambda t: t.assign(motion=["linear", "Linear", "linear"], key=["a", "A", "a"])
    )
    assert (cohort.trials["motion"].tolist(), cohort.trials["key"].tolist()) == (
        ["linear"] * 3,
        ["a", "A", "a"],
    )
    assert "Linear as linear" in cohort.notices[0]


@pytest.mark.parametrize(("first", "kind"), [(1234567890123456789, int), (10**20, str)])
def test_long_whole_numbers_stay_apart(first, kind, tmp_path):
    stamps = [first, first + 1, first + 2]
    assert load(tmp_path, trials=lambda t: t.assign(stamp=stamps)).trials["stamp"].tolist() == list(
        map(kind, stamps)
    )


def test_a_column_added_to_the_trials_is_a_factor(tmp_path):
    cohort = load(tmp_path).with_factors(group=["x", "y", "z"])
    assert (cohort.factors[-1], cohort.subset([2]).trials["group"].tolist()) == ("group", ["z"])


def test_a_trial_without_usable_gaze_gets_none(tmp_path):
    def lose(gaze):
        mostly = (gaze.trial == "10") & (gaze.time_s > 0.5)
        return gaze.assign(x_deg=gaze.x_deg.mask(mostly, -32768))[gaze.participant == "007"]

    cohort = load(tmp_path, gaze=lose)
    assert cohort.trials.gaze_status.tolist() == ["ok", "too much gaze lost", "no gaze"]
    assert cohort.gaze[1:] == [None, None]


def test_gaze_of_unlisted_trials_is_noticed(tmp_path):
    assert "participant NA, trial 1" in load(tmp_path, trials=lambda t: t[:2]).notices[0]


def test_an_id_that_looks_like_a_formula_is_defused_and_comes_back(tmp_path):
    for name, table in clean_tables().items():
        write_csv(table.replace({"participant": {"NA": "=1+1"}}), tmp_path / f"{name}.csv")
    assert "\n'=1+1," in (tmp_path / "trials.csv").read_text(encoding="utf-8")
    assert set(load_cohort(tmp_path).trials.participant) == {"007", "=1+1"}


@pytest.mark.parametrize(
    ("table", "change", "message"),
    [
        ("gaze", lambda t: t.assign(x_deg=t.x_deg / 40 + 0.5, y_deg=0.5), "shares of the screen"),
        ("gaze", lambda t: t.assign(time_s=t.time_s + 0.8), "from motion onset"),
        ("gaze", lambda t: t.assign(time_s=t.time_s * 2), "from motion onset"),
        ("trajectories", lambda t: t.assign(y_deg=t.y_deg + 10), "origin looks like a corner"),
        ("trials", lambda t: t.assign(variant="mine"), "names: variant"),
        ("scenes", lambda _: pd.DataFrame({"scene": ["x", "y"], "size": 1}), "2 of 2 scenes have no row"),
    ],
)
def test_what_is_possible_but_unlikely_is_noticed(table, change, message, tmp_path):
    notices = "\n".join(load(tmp_path, **{table: change}).notices)
    assert re.search(rf"{table}\.csv.*{message}", notices)


def test_other_columns_keep_their_text_and_never_replace_an_id(tmp_path):
    cohort = load(
        tmp_path,
        trials=lambda t: t.assign(code="007", block="A", data_kind="Simulated"),
        scenes=lambda _: pd.DataFrame({"scene": ["a", "b"], "trial": 99}),
    )
    assert cohort.trials[["trial", "code", "block"]].iloc[0].tolist() == ["2", "007", "A"]
    assert "simulated" in cohort.label


@pytest.mark.parametrize("code", [0, -99])
def test_a_code_for_blinks_in_noisy_gaze_counts_as_lost(code, tmp_path):
    def blink(gaze):
        gaze["x_deg"] += np.random.default_rng(0).normal(0, 0.02, len(gaze))
        gaze.loc[gaze.time_s.between(0.49, 0.71), ["x_deg", "y_deg"]] = code
        return gaze

    cohort = load(tmp_path, gaze=blink)
    assert f"({code}, {code}) count as lost" in cohort.notices[0]
    assert cohort.gaze[1].imputed.nonzero()[0].tolist() == [10, 11, 12, 13, 14]
    np.testing.assert_allclose(cohort.gaze[1].xy_deg[:20], [[-3.25, 1]] * 20, atol=0.05)


def test_noiseless_gaze_may_rest_on_the_centre(tmp_path):
    cohort = load(tmp_path, gaze=lambda t: t.assign(x_deg=t.x_deg.mask(t.time_s > 0.5, 0), y_deg=0))
    assert (cohort.notices, cohort.trials.gaze_loss.max()) == ((), 0)


def test_fixations_need_no_samples_and_blinks_need_no_fixations(tmp_path):
    blink = of_first_trial(kind=["blink"], start_s=0.22, end_s=0.33, x_deg=None, y_deg=None)
    assert load(tmp_path, fixations=lambda _: blink).gaze[0].imputed.nonzero()[0].tolist() == [5, 6]
    (tmp_path / "gaze.csv").unlink()
    write_csv(of_first_trial(start_s=[0], end_s=2, x_deg=3, y_deg=4), tmp_path / "fixations.csv")
    assert load_cohort(tmp_path).gaze[0].xy_deg.tolist() == [[3, 4]] * 40


@pytest.mark.parametrize(
    ("out", "message"),
    [
        ("notes.csv", "no earlier result"),
        ("notes.csv/model.csv", "cannot be written"),
        ("gaze.csv", "raw data"),
    ],
)
def test_a_bad_output_is_refused_before_anything_is_read(out, message, tmp_path):
    (tmp_path / "notes.csv").write_text("my,own\n", encoding="utf-8")
    with pytest.raises((AnalysisError, RecordError), match=message):
        simulate(tmp_path, tmp_path / out)
    assert [path.read_text(encoding="utf-8") for path in tmp_path.iterdir()] == ["my,own\n"]


def test_ids_join_though_a_spreadsheet_took_their_zeros_or_changed_their_case(tmp_path):
    cohort = load(
        tmp_path,
        gaze=lambda t: t.assign(participant=t.participant.replace("007", "7"), trial=t.trial.str.zfill(2)),
        trials=lambda t: t.assign(scene=t.scene.str.upper()),
    )
    assert_is_the_planted_cohort(cohort)


def test_two_spellings_in_the_trials_table_are_two_people_and_are_named(tmp_path):
    cohort = load(tmp_path, **dict.fromkeys(("trials", "gaze"), lambda t: t.replace("NA", "7")))
    assert cohort.trials.gaze_status.tolist() == ["ok"] * 3
    assert ["007 and 7 count as two" in notice for notice in cohort.notices] == [True]


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("Scenes.xlsx", "scenes.csv"),
        ("Copy of flips.csv", "flips.csv"),
        (".fixations.csv.icloud", "fixations.csv"),
        ("study.yaml.txt", "study.yaml"),
        ("._scenes.csv", None),
        ("~$scenes.xlsx", None),
        ("trials.xlsx", None),
        ("study plan.docx", None),
    ],
)
def test_a_file_that_seems_meant_as_a_table_is_not_passed_over_in_silence(name, meant, tmp_path):
    (tmp_path / name).touch()
    expected = f"{tmp_path / name} is not read. To use it, save it as {meant}."
    assert load(tmp_path).notices == ((expected,) if meant else ())


def test_a_table_that_a_spreadsheet_cut_off_is_refused(tmp_path):
    path = tmp_path / "gaze.csv"
    path.write_text("x_deg\n" + "1\n" * (2**20 - 1), encoding="utf-8")
    with pytest.raises(AnalysisError, match="line 1,048,576, where a spreadsheet cuts"):
        parsing.read_table(path, {"x_deg": "single"})
