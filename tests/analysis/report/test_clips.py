"""The player shows what was on the screen."""

import re

import numpy as np
import pytest

from analysis.report.clips import example_clips
from analysis.report.content import Report
from analysis.report.evidence import gather
from analysis.report.page import render_page
from analysis.report.sections.losses import losses_section
from analysis.synthesis import synthetic_cohort
from experiment.study.schema import Study
from model.observers import Observer
from tests.experiment.browser import CHROMIUM, browser_page


@pytest.mark.parametrize("kind", ["window", "scotoma"])
def test_the_player_hides_what_a_window_or_scotoma_hid(kind):
    design = {"load": 3, "speed_deg_s": 6, "duration_s": 1, "scenes_per_condition": 2}
    study = Study(design=design, procedure={"contingent": kind, "contingent_radius_deg": 9, "blocks": 1})
    cohort = synthetic_cohort(study, [Observer()])
    clip = example_clips(gather(cohort, runs=2))[0]
    [scene] = [scene for name, scene in cohort.scenes.items() if name in clip.title]
    (cast, centres), (_, at_the_end) = clip.film["frames"][0], clip.film["frames"][-1]
    cover, away_deg = clip.film["casts"][cast][6], np.hypot(*(scene.xy_deg[0] * (1, -1) - centres[6]).T)
    assert (cover["fill"], cover["opacity"], "A9 9" in cover["d"]) == ("#1b1e24", 1, True)
    assert centres[6] == pytest.approx(clip.gaze[0], abs=1.5)
    gone = [centre is None for centre in centres[:6]]
    assert gone == ((away_deg > 9.43) & (kind == "window")).tolist()
    assert any(gone) == (kind == "window")
    assert np.multiply(at_the_end, (1, -1)) == pytest.approx(scene.xy_deg[-1], abs=0.006)


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_the_player_names_its_trial_marks_its_losses_and_survives_back(evidence, tmp_path):
    section, losses = losses_section(evidence)
    clips = example_clips(evidence, losses)
    report = Report("", "", [], "", "", "", clips, [], {"policy": None})
    (tmp_path / "index.html").write_text(render_page(report, {}), encoding="utf-8")
    (tmp_path / "other.html").write_text("<p>Elsewhere")
    shown = "participant == '{}' and trial == '{}'".format(*re.findall(r" (\w+),", clips[-1].title))
    trial = evidence.trials.query(shown).iloc[0]
    [table] = [part.frame for part in section.parts if getattr(part, "name", "") == "losses"]
    times_s = sorted(table.query(shown)["time_s"])
    with browser_page((tmp_path / "index.html").as_uri()) as page:
        page.select_option("#player-choice", index=len(clips) - 1)
        condition = f"Load (targets): {trial['load']}. Speed (°/s): {trial['speed_deg_s']:g}."
        assert page.inner_text("#player-condition").endswith(condition)
        buttons = page.locator("#player-losses button")
        assert buttons.count() == len(times_s) == trial["load"] - trial["n_correct"] > 0
        buttons.last.click()
        assert float(page.inner_text("#player-clock").split()[0]) == pytest.approx(times_s[-1], abs=0.1)
        assert page.locator("#player-arena path.lost").count() == len(times_s)
        page.goto((tmp_path / "other.html").as_uri())
        page.go_back()
        page.wait_for_timeout(200)
        named = page.evaluate("document.getElementById('player-choice').selectedIndex")
        assert page.inner_text("#player-condition").startswith(clips[named].title)
