"""The operator's commands, as typed."""

import functools
import io
import re
import subprocess
import sys

import pytest
from PIL import Image
from typer.testing import CliRunner

from analysis.report.reuse import store_files
from experiment.cli import app, main
from experiment.launch import launch
from experiment.rig.file import read_rig
from experiment.study.schema import load_study
from stimuli.trial_set import read_trial_set, write_trial_set
from tests.experiment.stand_in_display import Participant, StandInStage
from tests.experiment.xvfb import ROOT


@pytest.fixture
def command(lab, monkeypatch, capsys):
    """Run a command line in the lab's folder. Returns whether it succeeded, and all that it printed."""
    monkeypatch.chdir(lab.root)

    def run(line, typed=""):
        monkeypatch.setattr(sys, "argv", ["mot-experiment", *line.split()])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as ending:
            main()
        return not ending.value.code, "".join(capsys.readouterr()) + str(ending.value.code or "")

    return run


def test_help_imports_nothing_heavy():
    code = "import sys, experiment.cli; sys.exit(' '.join({'numpy', 'pydantic'} & set(sys.modules)) or 0)"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


def test_reading_a_study_or_a_kept_report_does_not_load_numba():
    code = """
import sys, analysis.report.reuse, analysis.running.models, experiment
experiment.load_study("discs")
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


@pytest.mark.parametrize("study", ["discs", "occlusion"])
def test_init_writes_files_that_read_back_and_never_overwrites_them(lab, command, study):
    assert command(f"init --study {study} --out new")[0]
    assert load_study(lab.root / "new/study.yaml") == load_study(study)
    assert read_rig(lab.root / "new/rig.yaml").tracker.address is None
    worked, output = command("init --out new")
    assert not worked
    assert "never overwritten" in output


def test_init_keeps_an_edited_study_when_it_adds_the_rig(lab, command):
    before = lab.study.read_bytes()
    assert "Wrote rig.yaml" in command("init")[1]
    assert lab.study.read_bytes() == before


def test_generate_follows_the_seed_and_writes_tables(lab, command):
    for out, seed in (("a", 1), ("b", 1), ("c", 2)):
        assert command(f"generate --study study.yaml --seed {seed} --out {out} --tables")[0]
    a, b, c = (read_trial_set(lab.root / out).hash for out in "abc")
    assert a == b != c
    assert (lab.root / "a/trajectories.csv").is_file()


def test_a_stored_trial_set_is_what_a_session_shows(lab, command):
    command("generate --study study.yaml --seed 5 --out whole")
    whole = read_trial_set(lab.root / "whole")
    kept = list(whole.scenes)[::3]
    write_trial_set(whole.subset(kept), lab.root / "short")
    lab.run(trial_set=lab.root / "short")
    assert sorted(trial.scene for trial in lab.session.trials()) == kept


def test_preview_draws_in_the_studys_colours(lab, command):
    lab.write_study(display={"background": "#102030"})
    assert command("preview --study study.yaml")[0]
    with Image.open(lab.root / "preview.png") as picture:
        assert max(picture.convert("RGB").getcolors(10**6))[1] == (0x10, 0x20, 0x30)


def test_roster_shows_progress_and_quality_and_names_a_damaged_session(lab, command):
    lab.write_study(design={"load": 2})
    lab.run(Participant(errors=1))
    lab.run(participant="[bold]2", trials=2)
    lab.run(participant="3", trials=1)
    lab.data.session("[bold]2").trial_paths()[1].unlink()
    lab.data.session("3").trial_paths()[0].write_bytes(b"{")
    rows = {line.split()[0]: " ".join(line.split()[2:]) for line in command("roster")[1].splitlines()}
    assert rows["007"] == "mouse 2/2 0.00° 0% 0.0% 50% good"
    assert rows["[bold]2"] == "mouse rehearsal 1/2 0.00° 0% 0.0% 100% unfinished"
    assert rows["3"] == "mouse rehearsal 0/1 unfinished; see below"
    assert re.match(r"of participant 3 is left out.*cannot be read", rows["Trial"])


def test_an_id_is_corrected_only_once_confirmed(lab, command):
    lab.run(trials=1)
    assert not command("rename --participant 007 --to 070", typed="n\n")[0]
    assert lab.data.participants() == ["007"]
    assert command("rename --participant 007 --to 070", typed="y\n")[0]
    assert lab.data.participants() == ["070"]
    assert [change.kind for change in lab.data.changes()] == ["renamed"]


def test_withdrawal_needs_the_id_typed_again(lab, command):
    lab.run(trials=1)
    assert not command("withdraw --participant 007", typed="y\n")[0]
    assert lab.data.participants() == ["007"]
    assert command("withdraw --participant 007", typed="007\n")[0]
    assert not lab.data.participants()
    assert [change.kind for change in lab.data.changes()] == ["withdrawn"]


def test_withdrawal_leaves_no_report_in_the_cache(lab, command, monkeypatch):
    monkeypatch.setenv("MOTGAZE_CACHE", str(cache := lab.root / "cache"))
    lab.run(trials=1)
    store_files("a" * 64, {"index.html": b"007's gaze"})
    (own := cache / "results" / "mine.npz").touch()
    assert command("withdraw --participant 007 --yes")[0]
    assert list(own.parent.iterdir()) == [own]


def test_a_damaged_session_can_be_withdrawn(lab, command):
    lab.run(trials=1)
    (lab.session.folder / "session.json").write_text("{", encoding="utf-8")
    assert command("withdraw --participant 007 --yes")[0]
    assert not lab.data.participants()


def test_recover_contacts_nothing_when_nothing_is_missing(lab, command):
    lab.run(trials=1)
    assert command("recover") == (True, "No recording is missing.\n")


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("--study discs --gaze mouse", "needs --participant"),
        ("--study disks --gaze mouse --participant 1", "no such study"),
        ("--participant 1 --resume", "has no session here"),
        ("--data elsewhere roster", "after the command"),
        ("roster", "no sessions here"),
        ("check", "rig.yaml: there is no such file"),
        ("--study study.yaml --gaze mouse --participant 1", "no screen"),
    ],
)
def test_a_mistake_gets_a_message(command, monkeypatch, line, complaint):
    if complaint == "no screen" and sys.platform != "linux":
        pytest.skip("only Linux can be without a screen")
    monkeypatch.delenv("DISPLAY", raising=False)
    worked, output = command(line)
    assert not worked
    assert complaint in output


def test_generate_without_a_folder_tells_the_length_and_stores_nothing(lab, command):
    before = set(lab.root.rglob("*"))
    succeeded, said = command("generate --study study.yaml")
    assert succeeded
    assert "A session: about" in said
    succeeded, said = command("generate --study study.yaml --tables")
    assert not succeeded
    assert "Give it with --out" in said
    assert set(lab.root.rglob("*")) == before


def test_generate_describes_groups_that_do_the_same_once(lab):
    def titles(groups):
        lab.write_study(groups=groups)
        said = CliRunner().invoke(app, ["generate", "--study", str(lab.study)]).stdout
        return [line.partition(":")[0] for line in said.splitlines() if ": about" in line]

    assert titles({"a": {}, "b": {}}) == ["Each group"]
    assert titles({"a": {}, "b": {"procedure": {"blocks": 1}}, "c": {}}) == ["Groups a, c", "Group b"]


def test_generate_gives_the_length_and_trials_and_preview_any_condition(lab):
    viewing = {"free": {}, "guided": {"procedure": {"gaze_cue": "centre"}}}
    lab.write_study(design={"duration_s": 30}, conditions={"viewing": viewing})
    run = CliRunner().invoke
    said = run(app, ["generate", "--study", str(lab.study), "--out", str(lab.root / "set")]).stdout
    # Three blocks of 2 minutes, and ten trials of 1.5 s + 0.1 s + 30 s + three or four presses.
    assert "about 12 minutes. 8 trials in 2 blocks, and 2 for practice." in said
    assert "viewing=guided: 4 trials, 2 for each load." in said
    out = lab.root / "guided.png"
    said = run(
        app, ["preview", "--study", str(lab.study), "--condition", "Guided, load=3", "--out", str(out)]
    ).stdout
    assert "s003 with viewing=guided" in said
    with Image.open(out) as picture:
        assert picture.getpixel((picture.width // 2 + 4, picture.height // 2)) == (255, 255, 255)


def test_a_doubtful_session_starts_only_with_yes(lab, command, monkeypatch):
    lab.run()
    monkeypatch.setattr("experiment.launch.launch", functools.partial(launch, open_stage=StandInStage().open))
    worked, output = command("--participant 7 --gaze mouse")
    assert not worked
    assert "Is 7 another person?" in output
    assert command("--participant 7 --gaze mouse --yes")[0]
    assert [event.kind for event in lab.data.session("7").events()][:2] == ["confirmed", "started"]


def test_help_shows_no_value_beside_a_flag_and_cuts_nothing_short():
    from analysis.cli import app as analysis

    for program, command in ((app, []), (analysis, []), (analysis, ["report"])):
        text = CliRunner().invoke(program, [*command, "--help"]).stdout
        assert "--help" in text
        assert "<bool>" not in text
        assert not text.partition("Commands:")[2].count("...")
