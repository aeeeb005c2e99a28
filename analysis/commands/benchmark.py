"""The `benchmark` command."""

from pathlib import Path
from typing import Annotated

import typer

from analysis.commands import options
from analysis.errors import AnalysisError

PAGE, FINDINGS_TABLE, SCORES_TABLE = "index.html", "findings.csv", "scores.csv"


def benchmark(
    out: Annotated[Path | None, typer.Option("--out", help="The folder to write into.")] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME|FILE.py|fit.json",
            help="A built-in model, your own file, or what `fit` chose. Repeat for more, or give all.",
        ),
    ] = None,
    finding: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME|FILE.yaml",
            help="Only this finding, or one of your own. Repeat for more, or give none.",
        ),
    ] = None,
    without: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Leave this finding out. Repeat for more.")
    ] = None,
    data: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FOLDER", help="Also score the models on these people's trials. Repeat for more."
        ),
    ] = None,
    policy: options.Policy = None,
    list_: Annotated[bool, typer.Option("--list", help="Name the findings, and do nothing else.")] = False,
    seed: options.Seed = 0,
) -> None:
    """Test models on the field's classic findings, or score them on people's trials."""
    from analysis.benchmark.entrants import entrants, unknown_claims
    from analysis.benchmark.verdicts import chosen_findings, findings_table, tally, try_models
    from analysis.replication.cells import finding_of
    from analysis.writing.outputs import output_folder, protect_source
    from analysis.writing.tables import write_csv

    studies = chosen_findings(finding or (), without or ())
    if list_:
        print(*(f"{study.name:<25}{finding_of(study).claim}" for study in studies), sep="\n")
        return
    if out is None:
        raise AnalysisError("Give a folder for the results, as in --out benchmark.")
    if not data and (policy or not studies):
        raise AnalysisError(
            "--policy and `--finding none` are for people's data. Add --data FOLDER, or drop them."
        )
    for folder in data or ():
        protect_source(folder, out)
    result = output_folder("benchmark", out, None, PAGE, FINDINGS_TABLE, *[SCORES_TABLE] * bool(data))
    models = entrants(model or ())
    names = [*(study.name for study in studies), *(folder.resolve().name for folder in data or ())]
    for notice in [line for each in models for line in unknown_claims(each.model, names)]:
        print(notice)

    from analysis.benchmark.data import open_each, score_models, scores_table, summary
    from analysis.benchmark.page import benchmark_page

    scored = [score_models(people, models, seed) for people in open_each(data or (), policy)]
    outcomes = try_models(models, studies, seed)
    with result.writing() as draft:
        write_csv(findings_table(outcomes), draft / FINDINGS_TABLE)
        if scored:
            write_csv(scores_table(scored), draft / SCORES_TABLE)
        (draft / PAGE).write_text(benchmark_page(outcomes, scored, seed), encoding="utf-8")
    for name in dict.fromkeys(each.model_name for each in outcomes):
        print(name, tally([each for each in outcomes if each.model_name == name]))
    print(*map(summary, scored), f"Wrote {out / PAGE}.", sep="\n")
