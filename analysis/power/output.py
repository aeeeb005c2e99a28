"""Write a plan to a folder, and say what it holds."""

import json
from pathlib import Path

import pandas as pd

from analysis.power.detection import ENOUGH
from analysis.power.expected import OF_THRESHOLD
from analysis.power.figures import power_figure
from analysis.power.planning import Plan
from analysis.running.models import stored_form
from analysis.statistics.estimates import MIN_SCENES
from analysis.statistics.link import ALPHA
from analysis.writing.figures.theme import save_figure
from analysis.writing.outputs import output_folder
from analysis.writing.tables import write_csv
from experiment.record.files import write_atomically
from experiment.record.versions import software_versions
from stimuli.reading.text import count
from stimuli.trial_set import MANIFEST, write_trial_set

TESTS = {
    "associated": "Within a person, gaze predicts the trial",
    "precedes_errors": "Gaze also passes both checks that it precedes errors",
    "link": "People who look better track better (the link)",
}
SHORT_SET = "short_set"
FILES = (
    "power_by_test.csv",
    "power.csv",
    "scene_ranking.csv",
    "short_set_power.csv",
    "power.json",
    "power.png",
    "power.svg",
    f"{SHORT_SET}/{MANIFEST}",
)


def write_plan(plan: Plan, out: Path, basis: str) -> None:
    """`basis` says what the power rests on. It replaces an earlier plan, with that plan's shorter set."""
    with output_folder("power", out, None, *FILES).writing() as draft:
        _write_files(plan, draft, basis)


def _write_files(plan: Plan, out: Path, basis: str) -> None:
    tables = {
        "power_by_test": plan.tests,
        "power": plan.power,
        "scene_ranking": plan.ranking,
        "short_set_power": plan.comparison,
    }
    for name, table in tables.items():
        if not table.empty:
            write_csv(table, out / f"{name}.csv")
    if plan.short_set:
        write_trial_set(plan.short_set, out / SHORT_SET)
    settings = vars(plan.request) | {
        "basis": basis,
        "assumptions": plan.request.assumptions.model_dump(),
        "alpha": ALPHA,
        "runs": plan.model.default_runs,
        "model": stored_form(plan.model),
        "short_set_hash": plan.short_set and plan.short_set.hash,
        "study": plan.study.model_dump(mode="json"),
        "versions": software_versions(),
    }
    write_atomically(out / "power.json", json.dumps(settings, indent=2).encode(), durable=False)
    save_figure(power_figure(plan), out / "power", basis)


def summary(plan: Plan) -> list[str]:
    """The tables and what follows from them, as lines for a terminal."""
    power, request = plan.power, plan.request
    lines = [f"Chance that the report finds each result (two-sided, alpha {ALPHA:g}).", ""]
    without: list[str] = []
    for test, rows in plan.tests.groupby("test", sort=False):
        measure = "The threshold" if test.endswith(OF_THRESHOLD) else "Accuracy"
        title = TESTS.get(test, f"{measure} differs with {test.removesuffix(OF_THRESHOLD)}")
        if rows["power_high"].max() < ALPHA + 1e-6 and test not in TESTS:
            without.append(test)
            continue
        if ": " in test:
            title = f"The planned comparison of {test}"
        elif " × " in test:  # There can be dozens. The file has their tables.
            lines.append(f"{title}. {_fewest(rows)}")
            continue
        rows = power if test == "link" else rows.dropna(subset="power")
        grid = [_grid(rows, rows["trials"].apply(count, noun="trial"))] if len(rows) else []
        lines += [f"{title}:", *grid, _fewest(rows), ""]
    if without := [test for test in without if test + OF_THRESHOLD not in set(plan.tests["test"])]:
        lines.append(
            f"No effect is expected of: {'; '.join(without)}. To plan for one of a group, a visit or a "
            "condition, state it under `expected` in the study."
        )
    if plan.tests["power_low"].notna().any():
        lines.append("In brackets: the power at both ends of the effect's 95% interval.")
    if plan.no_link:
        return [*lines, f"The link over participants is not planned for. {plan.no_link}"]
    lines.append(
        f"The link's Monte Carlo error is at most {power['power_se'].max():.3f}. With no link, "
        f"{power['false_positive_rate'].mean():.1%} of cohorts found one, where {ALPHA / 2:.1%} should."
    )
    if plan.ranking.empty:
        return [
            *lines,
            "There is no short set: that needs one set of scenes, free gaze and marking all targets.",
        ]
    kept = plan.ranking[plan.ranking["kept"]]
    loads = kept["load"].value_counts().reindex(sorted(set(plan.ranking["load"])), fill_value=0)
    return [
        *lines,
        "",
        f"The short set's link, on {request.pool} fresh simulated people ({request.assumptions.text}):",
        _grid(plan.comparison, plan.comparison["set"] + " " + plan.comparison["trials"].astype(str)),
        f"Its scenes at loads {', '.join(map(str, loads.index))}: {', '.join(map(str, loads))}."
        + " To keep the design's conditions, add --balanced." * (not request.balanced),
    ]


def _fewest(table: pd.DataFrame) -> str:
    """The smallest size that is enough, and that the data behind the plan can vouch for."""
    table = table[table["trials"] >= MIN_SCENES].sort_values(["participants", "trials"])
    if table.empty:
        return f"A result from under {MIN_SCENES} trials holds for those scenes alone. Plan for more."
    enough = table[table["power"] >= ENOUGH]
    low, high = (table.reindex(columns=[end])[end].max() for end in ("power_low", "power_high"))
    if enough.empty and not (round(low, 2) <= ALPHA and high >= ENOUGH):
        return f"No size here reaches {ENOUGH:.0%}. Try more --participants or --trials."
    lows = enough.reindex(columns=["power_low"])["power_low"].fillna(1)
    sizes = enough["participants"].astype(str) + " participants × " + enough["trials"].astype(str) + " trials"
    if not (supported := lows.round(2) > ALPHA).any():
        return "No size is advised: the data behind this plan cannot tell the effect from none."
    text = f"The fewest here to reach {ENOUGH:.0%}: {sizes[supported].iloc[0]}."
    if (least := lows[supported].iloc[0]) < ENOUGH:
        text += f" Its power may be as low as {least:.2f}."
        text += "".join(f" To be safe, take {size}." for size in sizes[lows >= ENOUGH][:1])
    return text


def _grid(table: pd.DataFrame, columns: pd.Series) -> str:
    ranged = "power_low" in table and not table["power_low"].equals(table["power_high"])
    cell = "{power:.2f} ({power_low:.2f}-{power_high:.2f})" if ranged else "{power:.2f}"
    cells = table.assign(cell=[cell.format(**row) for row in table.to_dict("records")], column=columns)
    grid = cells.pivot(index="participants", columns="column", values="cell")[columns.unique()]
    if "r" in cells:
        grid.loc["r"] = cells.groupby("column")["r"].first().map("{:.2f}".format)
    return grid.reset_index().to_string(index=False, col_space=11)
