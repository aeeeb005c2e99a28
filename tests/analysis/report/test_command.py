import json
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from typer.testing import CliRunner

from analysis.cli import app
from analysis.report import evidence as evidence_module
from analysis.report import output, part_files, reuse
from analysis.report.build import build_report, work_ahead
from analysis.report.content import Table
from analysis.report.evidence import gather
from analysis.report.page import render_page
from analysis.report.sections.methods import methods_section
from analysis.running import scene_job
from analysis.sources import load_cohort
from analysis.synthesis import synthesize, synthetic_cohort
from experiment.record.errors import RecordError
from experiment.study.schema import load_study
from model.observers import draw_observers
from tests.analysis.report.conftest import STUDY
from tests.experiment.eyelink.room import Room

A4_PX = 700
"""Between margins of 12 mm."""
IDS = {
    "sim001": "<b>",
    "sim002": "=1+1",
    "sim003": "$\\frac{",
    "sim004": "007",
    "sim005": "<script>x()</script>",
}
LABEL = "Not real gaze: simulated participants."


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def stats_of(folder):
    return json.loads((folder / "stats.json").read_bytes())


def tables_of(report):
    return {table.name: table.frame for table in report.parts(Table)}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sessions")
    synthesize(STUDY, 5, folder)
    return folder


@pytest.fixture(scope="module")
def written(data, tmp_path_factory):
    """A report on plain tables with awkward ids."""
    root = tmp_path_factory.mktemp("report")
    run("export", data, "--format", "tables", "--out", root / "tables")
    for path in (root / "tables").glob("*.csv"):
        table = pd.read_csv(path, dtype=str).replace({"participant": IDS})
        if path.stem == "trials":
            table["dropped_frames"] = table.index % 3
        table.to_csv(path, index=False)
    run("report", root / "tables", "--out", root / "out", "--runs", 16, "--seed", 3, "--published")
    return root / "out"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)

    def values(self, tag, attribute):
        return [attributes[attribute] for name, attributes in self.tags if name == tag]


def test_every_figure_and_table_is_a_file_that_the_page_links_and_that_bears_the_label(written):
    files = {
        path.relative_to(written).as_posix() for path in written.rglob("*.*") if ".motgaze" not in path.parts
    }
    links = Page((written / "index.html").read_text(encoding="utf-8")).values("a", "href")
    assert (
        files
        == set(stats_of(written)["files"])
        == {"index.html", *(link for link in links if link[0] != "#")}
    )
    for path in written.glob("figures/*.svg"):
        assert LABEL in ElementTree.parse(path).getroot().itertext()
        assert path.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
    for path in written.glob("tables/*.csv"):
        assert set(pd.read_csv(path)["label"]) == {LABEL}


def test_stats_json_has_the_numbers_of_the_tables_and_what_made_them(written):
    stats, trials = stats_of(written), pd.read_csv(written / "tables/trials.csv")
    assert stats["tables"]["overall"][0]["model_accuracy"] == pytest.approx(trials["model_accuracy"].mean())
    assert [stats["settings"][key] for key in ("runs", "seed", "signal")] == [16, 3, "pursuit"]
    assert {"motgaze", "numpy", "matplotlib"} <= set(stats["settings"]["versions"])


def test_simulated_people_skip_the_practice_that_their_study_has(data):
    text = methods_section(gather(load_cohort(data), runs=2)).numbers["methods_text"]
    assert "The study has practice trials, which simulated participants skip." in text


def test_awkward_ids_stay_text_in_tables_and_figures(written):
    ids = set(pd.read_csv(written / "tables/quality_by_participant.csv", dtype=str)["participant"])
    assert ids == set(IDS.values()) - {"=1+1"} | {"'=1+1"}
    drawn = "".join(ElementTree.parse(written / "figures/data_quality.svg").getroot().itertext())
    assert all("".join(name.split()) in "".join(drawn.split()) for name in IDS.values())  # They may wrap.


@pytest.fixture(scope="module")
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.mark.parametrize(("width", "height"), [(1366, 700), (360, 740)], ids=["laptop", "phone"])
def test_the_page_alone_reads_and_plays_in_a_browser(written, chromium, tmp_path, width, height):
    address = Path(shutil.copy(written / "index.html", tmp_path)).as_uri()
    page, faults, asked = chromium.new_page(viewport={"width": width, "height": height}, offline=True), [], []
    page.on("console", faults.append)
    page.on("pageerror", faults.append)
    page.on("request", lambda request: asked.append(request.url))
    page.goto(address)
    assert 1 <= page.locator("#findings li").count() <= 5
    box = page.locator("#findings").bounding_box()
    assert box["y"] + box["height"] <= height * (1 if width > height else 1.5)
    assert page.locator("table:visible").count() == 0

    beliefs, gaze = page.locator("#player-arena .belief"), page.locator("#player-arena .gaze")
    for trial in range(page.locator("#player-choice option").count()):
        page.select_option("#player-choice", index=trial)
        assert beliefs.count() == page.locator("#player-arena [fill='#ffe000']").count() > 0
        assert gaze.count() == 1
    at_first = page.inner_html("#player-arena")
    page.click("#player-play")
    page.locator("#player-arena .picked").first.wait_for(state="attached")
    assert (page.inner_text("#player-play"), page.inner_text("#player-clock")) == ("Play", "3.0 s")
    found = int(re.search(r"found (\d+) in this run", page.inner_text("#player-outcome"))[1])
    assert page.locator("#player-arena .belief:not(.wrong)").count() == found
    page.fill("#player-slider", "0")
    assert page.inner_html("#player-arena") == at_first

    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) == len(list(written.glob("figures/*.svg")))
    assert min(widths) > 300
    assert set(IDS.values()) <= set(page.locator("td").all_text_contents())
    assert (page.locator("script").count(), page.locator("td *").count()) == (2, 0)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    least_scale = page.evaluate("Math.min(...[...document.images].map(i => i.width / i.naturalWidth))")
    assert least_scale * 9.5 * 96 / 72 >= 9, "labels are under 9 px"
    named = set(page.locator("a[href^='tables/']").all_text_contents())
    assert named == {f"tables/{path.name}" for path in written.glob("tables/*.csv")}
    assert page.locator("details.columns").count() == len(named)
    page.locator("[aria-label=quality_by_participant] td").first.evaluate(
        "c => c.textContent = 'x'.repeat(200)"
    )
    assert page.locator("[aria-label=quality_by_participant] td").nth(1).bounding_box()["x"] < width * 0.6

    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4_PX, "height": 1000})
    assert page.evaluate("document.documentElement.scrollWidth") <= A4_PX
    assert (faults, [url for url in asked if not url.startswith("data:")]) == ([], [address])


@pytest.mark.usefixtures("no_helpers")
def test_a_second_run_simulates_and_draws_nothing_and_gives_the_same_bytes(written, tmp_path, monkeypatch):
    monkeypatch.setattr(scene_job, "track", None)
    monkeypatch.setattr(part_files, "figure_files", None)
    monkeypatch.setattr(reuse, "report_key", lambda *options: None)
    run("report", written.parent / "tables", "--out", tmp_path, "--runs", 16, "--seed", 3, "--published")
    for name in stats_of(written)["files"]:
        assert (tmp_path / name).read_bytes() == (written / name).read_bytes()


def test_a_report_that_is_reused_waits_for_neither_pandas_nor_numba(data, tmp_path, monkeypatch):
    monkeypatch.setattr(reuse, "SETTLED_S", 0)
    run("report", data, "--out", tmp_path, "--runs", 2)
    arguments = ["report", str(data), "--out", str(tmp_path), "--runs", "2"]
    code = "import sys, analysis.cli, analysis.report.reuse; analysis.report.reuse.SETTLED_S = 0; "
    code += f"analysis.cli.app({arguments}, standalone_mode=False); "
    code += "sys.exit(' '.join({'pandas', 'numba'} & set(sys.modules)) or 0)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def test_a_report_is_reused_only_while_its_data_and_options_stay(data, tmp_path, monkeypatch):
    folder, made = shutil.copytree(data, tmp_path / "data"), []
    monkeypatch.setattr(evidence_module, "gather", lambda cohort, **options: len(cohort.trials))
    stats = {"headline": "", "label": "", "warnings": [], "notices": []}
    files = {"stats.json": json.dumps(stats).encode()}
    monkeypatch.setattr(output, "report_files", lambda trials, **_: (made.append(trials), files))
    monkeypatch.setattr(reuse, "SETTLED_S", 0)
    command = "report", folder, "--out", folder / "results"
    for options in ((), (), ("--model", "attention"), ()):
        run(*command, *options)
    load_cohort(folder).sessions["sim002"].trial_paths()[2].write_text("{", encoding="utf-8")
    run(*command)
    assert made == [60, 60, 59]


def test_one_more_participant_costs_only_their_own_gazes(cohort, monkeypatch):
    gather(cohort.subset(cohort.trials["participant"] != "sim008"), runs=16, seed=41)
    tracked, track = [], scene_job.track
    monkeypatch.setattr(scene_job, "track", lambda *a, **k: tracked.append(len(a[1])) or track(*a, **k))
    gather(cohort, runs=16, seed=41)
    # Their early gaze is no new one if someone else began a scene alike.
    assert 12 * 4 < sum(tracked) <= 12 * 5


def test_work_that_was_done_ahead_is_not_done_again_unless_something_was_replaced(cohort, monkeypatch):
    evidence = gather(cohort, model="serial", runs=4, meanwhile=work_ahead)
    for name in ("losses.showings_of", "losses.infer_losses", "skill.fittable"):
        monkeypatch.setattr(f"analysis.report.sections.{name}", lambda *_, **__: 1 / 0)
    assert {"losses", "people"} <= tables_of(build_report(evidence)).keys()
    with pytest.raises(ZeroDivisionError):
        build_report(replace(evidence, seed=1))


def test_a_new_report_replaces_the_old_one_whole_and_spares_other_files(written, cohort, tmp_path):
    out = shutil.copytree(written, tmp_path / "out")
    (out / "figures/mine.png").touch()
    reuse.write_files(output.report_files(gather(cohort.subset([0]), runs=16))[1], out)
    files = {path.relative_to(out).as_posix() for path in out.rglob("*.*") if ".motgaze" not in path.parts}
    assert files == {"figures/mine.png", *stats_of(out)["files"]}
    assert "figures/split_halves.svg" not in files
    assert (out / "figures/targets_found.svg").read_bytes() != (
        written / "figures/targets_found.svg"
    ).read_bytes()


def test_someone_elses_page_is_not_overwritten(data, tmp_path):
    (tmp_path / "index.html").write_text("mine", encoding="utf-8")
    with pytest.raises(RecordError, match="no earlier result of `report`"):
        run("report", data, "--out", tmp_path)
    assert (tmp_path / "index.html").read_text(encoding="utf-8") == "mine"


def test_a_damaged_file_is_named_and_the_rest_is_reported(data, tmp_path):
    folder = shutil.copytree(data, tmp_path / "data")
    (damaged := load_cohort(folder).sessions["sim002"].trial_paths()[2]).write_text("{", encoding="utf-8")
    report = build_report(gather(load_cohort(folder), runs=16))
    assert str(damaged) in render_page(report, defaultdict(bytes))
    assert tables_of(report)["overall"]["trials"][0] == 59
    assert "Sessions with trials missing: sim002 (11 of 12)." in report.findings


def test_an_eyelink_session_fills_in_the_methods(tmp_path, monkeypatch):
    room = Room(tmp_path, monkeypatch)
    room.run()
    report = build_report(gather(load_cohort(room.lab.data.path), runs=16))
    text = json.loads(output.statistics_json(report, ()))["methods_text"]
    for fact in (
        "SR Research EyeLink",
        "right eye",
        "1000 Hz",
        "50 cm from the eyes",
        "5-point",
        "smooth pursuit",
        "the extra filter on recorded samples",
        "pupil size as area",
        "practice trials",
        "clicked on all the targets",
    ):
        assert fact in text
    checklist = tables_of(report)["reporting_checklist"]
    assert set(checklist["item"][~checklist["complete"]]) == {
        "Technology",
        "Head movement restrictions",
        "Environment lighting",
    }


def test_the_occlusion_study_gets_its_factors_variants_and_slopes():
    study = load_study("occlusion")
    design = {"load": (2, 3), "occlusion": (0.0, 0.4), "scenes_per_condition": 1, "duration_s": 2.0}
    model = study.model.model_copy(update={"appearance_weight": 0.0})
    study = study.model_copy(update={"design": study.design.model_copy(update=design), "model": model})
    evidence = gather(synthetic_cohort(study, draw_observers(4, "gaze", 0)), runs=4)
    tables = tables_of(build_report(evidence, published=True))
    by_factor = tables["variants_by_factor"]
    assert by_factor["factor"].unique().tolist() == ["load", "occlusion", "similarity", "motion"]
    assert by_factor["set_size"].dropna().tolist() == [4, 6]
    means = evidence.trials.groupby(evidence.factors)[["accuracy", "model_accuracy"]].mean()
    fixation = tables["variants"].set_index("variant").loc["fixation"]
    assert (fixation["points"], fixation["r"]) == (16, pytest.approx(means.corr().iloc[0, 1]))
    assert len(tables["slope_grid"].dropna()) == 9


def test_the_methods_own_up_to_the_occlusion_trackers_departures(evidence):
    text = methods_section(replace(evidence, model=load_study("occlusion").model)).numbers["methods_text"]
    for fact in ("ImageNet ResNet50", "values tuned to", "objects for 3 s"):
        assert fact in text


def test_the_ideal_gaze_is_searched_only_on_request(cohort):
    evidence = gather(cohort.subset(cohort.trials["scene"].isin(cohort.trials["scene"][:4])), runs=16)
    assert "ideal_standing" not in tables_of(build_report(evidence))
    report = build_report(evidence, ideal=True)
    assert len(tables_of(report)["ideal_standing"]) == 8
    assert any("knows the future" in finding for finding in report.findings)
