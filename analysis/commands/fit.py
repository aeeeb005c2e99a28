"""The `fit` command."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from analysis.commands import options
from analysis.errors import AnalysisError

if TYPE_CHECKING:
    from experiment.study.schema import Study
    from model.interface import Model

CELL_STUDY = "discs-spaced"


def fit(
    out: options.OutFolder,
    source: Annotated[Path | None, typer.Argument(help="A data folder, or a folder of plain tables.")] = None,
    cells: Annotated[
        Path | None, typer.Option(help="In place of SOURCE: a table of load, speed_deg_s and accuracy.")
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME|FILE.py|fit.json", help="Compare this model too. Repeat for more."),
    ] = None,
    only: Annotated[bool, typer.Option("--only", help="Compare the named models alone.")] = False,
    each: Annotated[
        bool, typer.Option("--each", help="Fit each participant: their skill, if the model has one.")
    ] = False,
    free: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PARAMETER",
            help="Fit only this, in the study's model or in those named. Repeat for more.",
        ),
    ] = None,
    policy: options.Policy = None,
    variant: options.Variant = None,
    signal: options.Signal = "pursuit",
    study: Annotated[
        str | None,
        typer.Option(
            help=f"The study whose model to start from. With --cells also its design (default {CELL_STUDY})."
        ),
    ] = None,
    seed: options.Seed = 0,
    scheduler: options.Scheduler = None,
) -> None:
    """Fit models to people's responses or to published means, and compare them on what was left out."""
    from analysis.fitting.cells import SCENES_PER_CELL, read_cells
    from analysis.fitting.comparison import fit_cells, fit_cohort
    from analysis.fitting.output import FILES, write_fits
    from analysis.running.processes import current_helpers
    from analysis.sources import load_cohort
    from analysis.writing.outputs import output_folder
    from model.policies import OWN, STAND_IN

    output, free, named = output_folder("fit", out, source, *FILES), free or [], model or []
    if source and not cells:
        with current_helpers():  # Those that read the data go on to simulate.
            cohort = load_cohort(source, study=study, signal=signal, quality=False, policy=policy)
            models = _compared(
                cohort.study.model, named, variant, only, free, policy, each=each, own_first=True
            )
            cohort.seen_by(models[-1]).show_notices()
            fits, notices = fit_cohort(cohort, models, each=each, free=free, seed=seed, scheduler=scheduler)
        print(*notices, sep="\n", end="\n" * bool(notices))
        cohort = cohort.seen_by(fits[0].group)
        label, notices = cohort.label, [*cohort.notices, *notices]
        settings: dict[str, object] = {"source": str(source), "signal": signal, "policy": cohort.policy}
        settings["data_name"] = source.resolve().name
    elif cells and not source and not each:
        if cells.resolve() in [(out / name).resolve() for name in FILES]:
            raise AnalysisError(f"{cells}: the fit would write over this file. Choose another --out.")
        (table, notices), label = read_cells(cells), ""
        loaded = _cell_study(study or CELL_STUDY, policy or STAND_IN, notices)
        models = _compared(loaded.model, named, variant, only, free, policy, each=False, own_first=False)
        design, looking = loaded.design, [each.name for each in models if each.chooses_gaze and not policy]
        notices += [f"The {name} model looks for itself instead." for name in looking]
        print(*notices, sep="\n", file=sys.stderr)
        fits = [fit_cells(table, design, models, policy=policy, free=free, seed=seed, scheduler=scheduler)]
        settings = {
            "cells": str(cells),
            "data_name": cells.resolve().parent.name,
            "means": table["accuracy"].tolist(),
            "policy": policy or (OWN if fits[0].model.chooses_gaze else STAND_IN),
            "design": design.model_dump(mode="json"),
        }
        settings["scenes_per_cell"] = SCENES_PER_CELL
    else:
        raise AnalysisError("Give either SOURCE, which may take --each, or --cells FILE.")
    with output.writing() as draft:
        lines = write_fits(fits, settings | {"seed": seed, "notices": notices}, label, draft)
    print(*lines, f"Wrote {', '.join(FILES[:4])} and a figure to {out}.", sep="\n")


def _compared(
    own: "Model",
    named: list[str],
    variant: str | None,
    only: bool,
    free: list[str],
    policy: str | None,
    *,
    each: bool,
    own_first: bool,
) -> list["Model"]:
    """The named models after the Kalman family. `only`, `variant`, `free` and skills each do without it."""
    from analysis.fitting.comparison import only_skill, rivals
    from analysis.running.models import choose_model

    models = [choose_model(own, name, variant) for name in named] or [choose_model(own, None, variant)]
    only = only or (each and only_skill(models, free))
    if only or variant or (free and (named or (own_first and set(free) <= set(own.ranges)))):
        return models
    family = [model for model in rivals(own, policy) if set(free) <= set(model.ranges)]
    return family + models * bool(named) or models


def _cell_study(study: str, policy: str, notices: list[str]) -> "Study":
    from experiment.study.override import analysed_as
    from experiment.study.schema import BUILT_IN, load_study

    loaded = load_study(study)
    if study not in BUILT_IN and not loaded.design.model_fields_set:  # The file is only part of a study.
        loaded, study = analysed_as(load_study(CELL_STUDY), loaded, notices), CELL_STUDY
    notices.append(f"Assuming scenes like those of {study}, and the {policy} gaze policy.")
    return loaded
