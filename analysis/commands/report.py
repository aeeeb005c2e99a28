"""The `report` command."""

import json
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from analysis.commands import options

if TYPE_CHECKING:
    from analysis.report.evidence import Basis


def report(
    source: options.Source,
    out: options.OutFolder,
    runs: Annotated[
        int | None,
        typer.Option(
            min=2, max=10_000, help="Model runs for each trial and gaze: 100, or fewer for a slow model."
        ),
    ] = None,
    seed: options.Seed = 0,
    model: options.Model = None,
    variant: options.Variant = None,
    signal: options.Signal = "pursuit",
    policy: options.Policy = None,
    study: options.StudyOverride = None,
    factor: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A column of trials that the experiment set. Repeat for more."),
    ] = None,
    where: Annotated[
        str | None,
        typer.Option(
            metavar="RULE", help="Analyse only some trials, as in \"visit != 'drill' and load > 2\"."
        ),
    ] = None,
    published: Annotated[
        bool, typer.Option("--published", help="Lay the paper's results over the figures.")
    ] = False,
    ideal: Annotated[
        bool,
        typer.Option(
            "--ideal", help="Place people beside the ideal gaze, which is searched for in every scene."
        ),
    ] = False,
    paper: Annotated[
        float | None,
        typer.Option(
            metavar="MM",
            min=60,
            max=300,
            help="Also draw each figure for a journal's column of this width, such as 85.",
        ),
    ] = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Write a page of findings, with every figure, table and number in files beside it."""
    from analysis.report.reuse import PAGE, STATS, load_files, report_key, store_files, write_files
    from analysis.running.models import choose_model, fitted_in
    from analysis.running.processes import current_helpers
    from analysis.writing.outputs import output_folder
    from experiment.study.schema import Study, load_study

    output_folder("report", out, source, PAGE, STATS)
    stated = load_study(study, to_run=False).model_dump_json(exclude_unset=True) if study else None
    named = choose_model(Study().model, model) if model else None
    fitted = fitted_in(model)
    chosen_by = stated, model, named, fitted, variant
    key = report_key(
        source, out, chosen_by, runs, seed, signal, policy, factor, where, published, ideal, paper
    )
    if files := load_files(key):
        stats = json.loads(files[STATS])
        print(
            *filter(None, [stats["label"], *stats["warnings"], *stats["notices"]]), sep="\n", file=sys.stderr
        )
    else:
        with current_helpers() as helpers:
            helpers.prepare("analysis.sources")
            from analysis.report.evidence import gather
            from analysis.sources import load_cohort

            cohort = load_cohort(source, study=study, signal=signal, policy=policy, factors=factor or ())
            helpers.prepare("analysis.report.part_files")
            chosen = choose_model(cohort.study.model, model, variant)
            cohort.seen_by(chosen).show_notices()
            evidence = gather(
                cohort,
                model=chosen,
                fitted=fitted,
                runs=runs,
                seed=seed,
                scheduler=scheduler,
                where=where,
                meanwhile=_work_ahead,
            )
            from analysis.report.output import NO_FONT, report_files

            _, files = report_files(evidence, published=published, ideal=ideal, paper_mm=paper)
        if no_font := [each for each in json.loads(files[STATS])["notices"] if each.startswith(NO_FONT)]:
            print(*no_font, file=sys.stderr)
        # The key sees neither a network's file, nor whether one or a font is installed.
        if not no_font and not chosen.embeds(
            pictures=any(scene.pictures for scene in cohort.scenes.values())
        ):
            store_files(key, files)
    write_files(files, out)
    print(json.loads(files[STATS])["headline"])
    print(f"Wrote {out / PAGE}.")


def _work_ahead(basis: "Basis") -> None:
    """Even the imports of the sections wait until helper processes have their work."""
    from analysis.report.build import work_ahead

    work_ahead(basis)
