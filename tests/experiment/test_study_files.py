import re

import pytest

from calibration.rig import Rig
from experiment.study.errors import StudyError
from experiment.study.reading import read_settings
from experiment.study.schema import BUILT_IN, Study, load_study
from experiment.study.writing import commented_yaml
from model.registry import DEFAULT, MODELS


@pytest.fixture
def typed(tmp_path):
    def load(text):
        path = tmp_path / "my study.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_study(path)

    return load


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_written_study_reads_back_and_explains_every_key(name, typed):
    text = commented_yaml(load_study(name))
    assert typed(text) == load_study(name)
    lines = re.sub(r"\n(conditions|groups|visits|special_cases):(\n[ -].*)+", r"\n\1:", text).splitlines()
    keys = [number for number, line in enumerate(lines) if line and not line.lstrip().startswith("#")]
    assert all(lines[number - 1].lstrip().startswith("#") for number in keys)


def test_a_written_rig_reads_back(tmp_path):
    (tmp_path / "rig.yaml").write_text(commented_yaml(Rig(refresh_hz=120)), encoding="utf-8")
    assert read_settings(tmp_path / "rig.yaml", Rig) == Rig(refresh_hz=120)


def test_the_built_in_studies_have_the_papers_sizes():
    assert (load_study("discs").design.n_scenes, load_study("discs").procedure.blocks) == (120, 4)
    assert (load_study("occlusion").design.n_scenes, load_study("occlusion").procedure.blocks) == (144, 12)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("design:\n  sped_deg_s: 3", r"line 2, design.sped_deg_s: .*Did you mean `speed_deg_s`"),
        ("design:\n  load: 3\ncue_s: 1", r"line 3, cue_s: .*belongs under `procedure:`"),
        ("model:\n  gate: 3", r"line 2, model.gate: .*another `kind`"),
        ("model:\n  variant: best", r"line 2, model.variant: 'best' .*'paper', 'released'"),
        ("model:\n  kind: boxes", "Use one of attention, discs, occlusion"),
        ("model:\n  crowding_cost: 1", "Add `kind: attention`"),
        ("procedure:\n  cue_s: -1", r"line 2, procedure.cue_s: -1 .*greater than 0"),
        ("procedure:\n  cue_s: 1,5", "decimals with a point"),
        ("procedure:\n  cue_s: 1:30", "valid number"),
        ("design:\n  speed_deg_s: [2,8, 5,6]", "decimal commas"),
        ("design:\n  orbits: {centres_deg: [[-6,5, 6], [6, 6]]}", "decimal commas"),
        ("design:\n  load: [3, -1]", r"line 2, design.load: -1 "),
        ("display:\n  cue: #ff0000", "needs quotes"),
        ("name: a\nname: b", "line 2: `name` is also set on line 1"),
        ("design:\n\tload: 3", "line 2: this is not valid YAML"),
        ("design:\n  load: 2, 4", "whole number. Several values go in brackets"),
        ("groups: a; b", "letters, digits.*Several values go in brackets"),
        ("details:\n  Dominant eye: [left, right]", "a to z, digits and _"),
        ("details:\n  - age", "no dash before"),
        ("display: {cue: “#ff0000”}", "straight quotes"),
        ('design:\n  trajectories: "C:\\Users\\a.csv"', "single quotes"),
        ("procedure:\n  goodbye: Go to room #12 now", "line 2: .*would end after 'Go to room'"),
        ("conditions:\n  cue:\n    long:\n    procedure:\n      cue_s: 3", "Indent `procedure:`"),
        ("design: 3", "a section, not a value"),
        ("", "no `key: value` lines"),
        ("a: &a [1]\nb: *a", "alias"),
        pytest.param("a: " + "[" * 5000, "nested too deeply", id="deep"),
        pytest.param("#" * 300_000, "too large", id="large"),
        ("name: Müller".encode("latin-1"), "UTF-8"),
    ],
)
def test_a_fault_is_refused_with_its_place_and_remedy(text, message, typed):
    with pytest.raises(StudyError, match=message) as refusal:
        typed(text)
    assert "my study.yaml" in str(refusal.value)


def test_values_mean_what_was_typed_and_not_what_yaml_makes_of_them(typed):
    study = typed(
        "\ufeffName: 007\r\nDESIGN:\r\n  seed: 010\r\nprocedure:\r\n  central_fixation: off\r\n  cue_s: "
        "5e-1\r\ntracker:\r\n  drift_check: No"
    )
    assert (study.name, study.design.seed, study.procedure.central_fixation) == ("007", 10, "off")
    assert (study.procedure.cue_s, study.tracker.drift_check) == (0.5, False)


def test_a_choice_may_be_typed_in_any_case(typed):
    study = typed(
        "design: {motion: [Linear, COMPLEX]}\ntracker: {calibration: hv9}\nmodel: "
        "{kind: Occlusion, variant: Base}"
    )
    assert (study.design.motion, study.tracker.calibration, study.model.variant) == (
        ("linear", "complex"),
        "HV9",
        "base",
    )


def test_a_detail_may_be_typed_in_any_case_and_keeps_its_own_choices(typed):
    details = typed("details: {age: Number, notes: [Text, Number]}").details
    assert details == {"age": "number", "notes": ("Text", "Number")}


def test_no_break_spaces_from_a_web_page_lay_out_a_file_and_stay_within_text(typed):
    study = typed("procedure:\n\xa0 \xa0goodbye:\xa0Merci\xa0!\n   cue_s:\xa0 3")
    assert (study.procedure.goodbye, study.procedure.cue_s) == ("Merci\xa0!", 3)


def test_absent_keys_are_the_disc_papers_but_for_the_model(typed):
    assert typed("name: discs") == Study(name="discs")
    assert Study().model == MODELS[DEFAULT] == typed("model: {kind: Serial}").model
    assert typed("name: discs\nmodel: {variant: paper}") == load_study("discs")
    assert typed("model: {noise_sd_deg: 0.1}").model == MODELS["paper"].with_settings(noise_sd_deg=0.1)


def test_picture_folders_are_found_beside_the_study_file(typed, tmp_path):
    study = typed("design:\n  objects: {kind: pictures, source: animals}")
    assert study.design.objects.source == str(tmp_path.resolve() / "animals")


def test_an_unknown_study_lists_the_built_in_ones():
    with pytest.raises(StudyError, match=r"discs.*occlusion"):
        load_study("disks")


def test_pairs_without_spaces_are_no_decimal_commas(typed):
    study = typed("design: {motion: orbit, load: 2, orbits: {radii_deg: 2, centres_deg: [[-6,6], [6,6]]}}")
    assert study.design.orbits.centres_deg == ((-6, 6), (6, 6))
