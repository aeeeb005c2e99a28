"""When each missed target was probably lost, and the close passes at which it could have been."""

import pandas as pd

from analysis.losses.causes import CAUSES
from analysis.losses.inference import Inference, infer_losses
from analysis.losses.passes import CLOSE_GAP_DEG
from analysis.losses.runs import Showings, showings_of
from analysis.losses.tables import AROUND, encounter_table, gaze_around, loss_table
from analysis.losses.verdicts import LEVEL
from analysis.report.content import Finding, Section
from analysis.report.evidence import Basis, Evidence
from analysis.report.wording import listed, number, percent
from analysis.statistics.controls import rearranged_runs
from analysis.writing.figures.looking import gaze_around_losses
from stimuli.reading.text import count

_SOURCES = {"model": "the model's runs", "clicks": "the clicks", "fixations": "the fixations"}


def losses_section(evidence: Evidence) -> tuple[Section, pd.DataFrame | None]:
    """The section, and `Inference.losses` for the player."""
    cohort, section, losses = evidence.cohort, Section("losses", "When were targets lost?"), None
    runs, showings = _runs(evidence), evidence.once(_showings)
    with section.attempt("The moments of losses"):
        inference = evidence.once(inferred_losses)
        losses = inference.losses
        _losses(section, evidence, inference, showings)
        with section.attempt("Gaze around losses"):
            table = gaze_around(cohort, losses)
            section.plot(
                "gaze_around_losses",
                "Gaze around the half of the losses that are timed best, with 95% bands over people. Those "
                "moments were inferred partly from gaze, so this describes the losses and tests nothing.",
                gaze_around_losses,
                table,
                AROUND,
            )
            section.table(
                "gaze_around_losses", "Distance from gaze at each time from a loss.", table, "folded"
            )
    with section.attempt("Close passes"):
        caption = f"Each pass of a target within {CLOSE_GAP_DEG:g}° of another object, edge to edge."
        if any(shown.runs for shown in showings):
            caption += f" The chance of a swap is from {runs} runs of the model, with {cohort.gaze_name}."
        section.table("encounters", caption, encounter_table(cohort, showings), "file")
    return section, losses


def inferred_losses(basis: Basis) -> Inference:
    """The section's long work."""
    return infer_losses(basis.cohort, basis.once(_showings))


def _showings(basis: Basis) -> list[Showings]:
    return showings_of(basis.cohort, basis.model, _runs(basis), basis.seed, basis.scheduler)


def _runs(basis: Basis) -> int:
    return rearranged_runs(basis.runs, len(basis.cohort.trials))


def _losses(section: Section, evidence: Evidence, inference: Inference, showings: list[Showings]) -> None:
    (losses, fit), cohort = inference, evidence.cohort
    width_s = losses["time_s_high"] - losses["time_s_low"]
    duration_s = cohort.trials["scene"][losses["row"]].map(
        {shown.scene.id: shown.scene.time_s[-1] - shown.scene.time_s[0] for shown in showings}
    )
    used = listed(["the objects' paths", *(words for name, words in _SOURCES.items() if losses[name].any())])
    answer = (
        f"For {count(len(losses), 'missed target')}, the moment of the loss was inferred after the fact, "
        f"from {used}. A typical {percent(LEVEL)} interval spans {number(width_s.median(), 1)} s of a "
        f"trial's {number(duration_s.median(), 1)} s, and {percent((width_s < 1).mean())} are under 1 s."
    )
    if losses["clicks"].any():
        swaps = losses["swap_chance"][losses["clicks"]].mean()
        answer += f" Roughly {percent(swaps)} look like swaps with another object, and the rest like drops."
    if others := int((cohort.trials["accuracy"] < 1).sum()) - losses["row"].nunique():
        answer += f" On {count(others, 'other trial')} with an error, the answer names no missed target."
    details = ["The intervals have been checked on simulated people only. A lucky guess hides a loss."]
    if not losses["model"].any() and any(cohort.gaze):
        details.append(f"The model {evidence.model.name} does not say what it follows, so it is not used.")
    if not losses["clicks"].any():
        details.append("No click shows which object was taken, so swaps and drops can hardly be told apart.")
    section.findings.append(Finding("losses", section.title, answer, " ".join(details)))
    section.numbers["losses"] = {
        "missed_targets": len(losses),
        "median_interval_s": width_s.median(),
        "power_of_fixations": fit.trust,
    }
    causes = pd.DataFrame({"explanation": CAUSES.values(), "share": fit.shares})
    caption = "Roughly, the share of the losses that each explanation accounts for, fitted to these answers."
    section.table("loss_explanations", caption, causes[causes["share"] > 0], "folded")
    caption = (
        f"Each missed target: when it was probably lost, with an {percent(LEVEL)} interval, and to what."
    )
    section.table("losses", caption, loss_table(cohort, losses), "file")
