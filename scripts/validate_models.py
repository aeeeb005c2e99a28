"""Score every model and baseline on real people: python -m scripts.validate_models

It rewrites the tables and figure of docs/real-people.md. With --model it only prints that model's scores.
"""

import argparse
import json
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.fitting.baselines import FOLDS, cell_baselines, scene_folds, scores, trial_baselines
from analysis.fitting.comparison import fit_cohort
from analysis.running.models import choose_model
from analysis.statistics.link import link_test
from analysis.writing.figures.theme import FAINT, GREY, MODEL, figure_files, panels, theme
from experiment.record.files import write_atomically
from model.interface import Model
from model.registry import DEFAULT, MODELS
from model.stimulus import FloatArray
from scripts.fit_attention import SCENE_SEED, SCENES_PER_CELL, START, fit
from scripts.real_sets import REAL, RealSet, paper_cells, real_sets
from scripts.validate_discs import markdown

PAGE = Path(__file__).resolve().parents[1] / "docs" / "real-people.md"
QUICK_RUNS, SLOW_RUNS = 640, 32
TESTED = {name: m.with_settings(appearance_weight=0) if m.embedding else m for name, m in MODELS.items()}
"""In every set all objects look alike, so appearance has nothing to add."""
HELD_OUT = f"`{DEFAULT}`, all eight parameters"
TARGETS = {"expertise": 0.203, "ellipse": 0.17, "paper's cells": 0.045, "battery": 0.07}

Predictions = dict[str, FloatArray]
"""By the name of a table's row: an accuracy for each trial or cell."""


@dataclass(frozen=True)
class Bench:
    """The real data, and a folder that keeps each finished step."""

    fitting: dict[str, RealSet]
    testing: dict[str, RealSet]
    """The same people. The paper's cells have other scenes."""
    work: Path

    def kept(self, step: str, compute: Callable[[], Any]) -> Any:
        path = self.work / f"{re.sub('[^a-z0-9]+', '-', step)}.json"
        if not path.is_file():
            print(step, flush=True)
            write_atomically(path, json.dumps(compute(), default=np.ndarray.tolist).encode())
        return json.loads(path.read_bytes())

    def predict(self, step: str, model: Model, data: RealSet) -> FloatArray:
        return np.array(self.kept(f"{step} on {data.name}", lambda: data.predict(model, _runs(model))))

    def refit(self, step: str, sets: list[RealSet]) -> Model:
        return MODELS[DEFAULT].with_settings(**self.kept(f"fit {step}", lambda: fit(sets).settings))


def shipped(bench: Bench, data: RealSet, models: dict[str, Model]) -> Predictions:
    """Each model as it comes, and the baselines on held-out rows."""
    return {f"`{name}`": bench.predict(name, m, data) for name, m in models.items()} | baselines(data)


def baselines(data: RealSet) -> Predictions:
    if data.cohort:
        return trial_baselines(data.cohort, scene_folds(data.table))
    cells = data.table
    found = cell_baselines(cells, 0.5, cells["load"] if cells["load"].nunique() > 1 else cells.index)
    return {"constant": found["constant"], "regression": found["logistic_regression"]}


def held_out(bench: Bench) -> Predictions:
    """Expertise alone, with each fold of scenes predicted by a fit to the others."""
    data = bench.testing["expertise"]
    fold, by_fold = scene_folds(data.table), []
    for k in range(FOLDS):
        model = bench.refit(f"without fold {k}", [data.only(fold != k)])
        by_fold.append(bench.predict(f"fold {k}", model, data.only(fold == k)))

    def by_the_command(name: str) -> FloatArray:
        assert data.cohort
        return fit_cohort(data.cohort, [name])[0][0].held_out["predicted"].to_numpy()

    others = {
        f"`{name}`, by `fit`": np.array(bench.kept(f"fit {name}", lambda name=name: by_the_command(name)))  # type: ignore[misc]
        for name, model in TESTED.items()
        if name not in (DEFAULT, "released") and not model.needs_trial_set
    }
    return {HELD_OUT: np.nansum(by_fold, axis=0)} | others | baselines(data)


def left_out_table(bench: Bench, as_shipped: dict[str, Predictions]) -> pd.DataFrame:
    rows, ellipse = [], bench.fitting["ellipse"]
    fitting = bench.fitting | {"ellipse": ellipse.only(ellipse.table.index % 4 == 0)}  # Twice as quick.
    for name, data in bench.testing.items():
        model = bench.refit(f"without {name}", [each for each in fitting.values() if each.name != name])
        found = as_shipped[name][f"`{DEFAULT}`"], bench.predict("left out", model, data)
        within, without = (_error(data, predicted) for predicted in found)
        values = ", ".join(f"{model.settings[key]:g}" for key in START)
        rows.append((_label(data), within, without, values))
    return pd.DataFrame(rows, columns=["Set", "In the fit", "Left out", "The eight values without it"])


def gaze_table(bench: Bench, own: Predictions) -> pd.DataFrame:
    data, rows = bench.testing["expertise"], []
    for name, model in TESTED.items():
        centroid = bench.predict(f"{name} with centroid gaze", model, data.with_centroid_gaze())
        errors = [predicted - data.table["accuracy"] for predicted in (own[f"`{name}`"], centroid)]
        grid = data.table.assign(model=own[f"`{name}`"]).pivot(index="participant", columns="scene")
        link = link_test(grid["accuracy"].to_numpy(float), grid["model"].to_numpy(float))
        rmse = [f"{np.sqrt(np.mean(error**2)):.3f} ({np.std(error):.3f})" for error in errors]
        p = f"{link.p:.4f}" if link.p >= 0.0001 else "< 0.0001"
        rows.append((f"`{name}`", f"{link.r:.2f}", p, *rmse))
    columns = ["Model", "r over people", "p", "RMSE with own gaze", "RMSE with the centroid"]
    return pd.DataFrame(rows, columns=columns)


def targets_table(bench: Bench, as_shipped: dict[str, Predictions], held: Predictions) -> pd.DataFrame:
    found = scores(bench.testing["expertise"].table, held[HELD_OUT])
    rows = [
        ("Held-out scenes of expertise, RMSE", found["rmse"], "≤", 0.195),
        ("The same, a further aim", found["rmse"], "≤", 0.185),
        ("Held-out scenes of expertise, r over scenes", found["r_scenes"], "≥", 0.87),
        ("Held-out scenes of expertise, r over people", found["r_people"], "≥", 0.68),
        ("The same, a further aim", found["r_people"], "≥", 0.8),
    ] + [
        (f"As shipped: {_label(data)}", _error(data, as_shipped[name][f"`{DEFAULT}`"]), "≤", TARGETS[name])
        for name, data in bench.testing.items()
    ]
    table = pd.DataFrame(rows, columns=["Score", "Found", "sign", "limit"])
    met = np.where(table["sign"] == "≤", table["Found"] <= table["limit"], table["Found"] >= table["limit"])
    target = table.pop("sign") + " " + table.pop("limit").astype(str)
    return table.assign(Target=target, Result=np.where(met, "met", "**missed**"))


def shipped_table(bench: Bench, as_shipped: dict[str, Predictions], models: dict[str, Model]) -> pd.DataFrame:
    errors = {
        _label(data): {name: _error(data, predicted) for name, predicted in as_shipped[data.name].items()}
        for data in bench.testing.values()
    }
    correlations = _scored(bench.testing["expertise"], as_shipped["expertise"]).filter(like="r over")
    runs = pd.Series({f"`{name}`": str(_runs(model)) for name, model in models.items()})
    return pd.DataFrame(errors).join(correlations).assign(Runs=runs).reset_index(names="Model or baseline")


def tables(bench: Bench, as_shipped: dict[str, Predictions], held: Predictions) -> dict[str, pd.DataFrame]:
    """By the name that marks each table's place on the page."""
    expertise = bench.testing["expertise"]
    return {
        "shipped": shipped_table(bench, as_shipped, TESTED),
        "held out": _scored(expertise, held).reset_index(names="Model or baseline"),
        "left out": left_out_table(bench, as_shipped),
        "gaze": gaze_table(bench, as_shipped["expertise"]),
        "targets": targets_table(bench, as_shipped, held),
    }


@theme()
def draw(bench: Bench, as_shipped: dict[str, Predictions], held: Predictions) -> bytes:
    figure, axes = panels(4, 2, inches=(4.0, 3.5))
    paper, ours = "`paper`", f"`{DEFAULT}`"

    def beside(name: str, predicted: FloatArray) -> pd.DataFrame:
        table = bench.testing[name].table
        return pd.DataFrame(
            {"people": table["accuracy"], "paper": as_shipped[name][paper], DEFAULT: predicted}
        )

    trials, ellipse = (bench.testing[name].table for name in ("expertise", "ellipse"))
    expertise = beside("expertise", held[HELD_OUT])
    levelled = expertise - expertise.groupby(trials["scene"]).transform("mean") + expertise.mean()
    speed = pd.qcut(ellipse["speed_rps"].astype(float), 6, labels=False)
    cells = [beside(name, as_shipped[name][ours]) for name in ("paper's cells", "battery")]
    means = {
        "Expertise: 24 held-out scenes": expertise.groupby(trials["scene"]).mean(),
        "Expertise: 26 people, on held-out scenes": levelled.groupby(trials["participant"]).mean(),
        "The paper's 24 cells, and battery's 3": pd.concat(cells),
        "Ellipse: 6 speeds × 2 numbers of objects": beside("ellipse", as_shipped["ellipse"][ours])
        .groupby([speed, ellipse["objects"]])
        .mean(),
    }
    for panel, (title, table) in zip(axes, means.items(), strict=True):
        panel.axline((0.5, 0.5), slope=1, color=FAINT, zorder=0)
        panel.plot(
            table["paper"], table["people"], "s", color=GREY, fillstyle="none", label="paper, unfitted"
        )
        panel.plot(table[DEFAULT], table["people"], "o", color=MODEL, label=DEFAULT)
        panel.set(title=title, xlim=(0.15, 1.02), ylim=(0.4, 1.02))
        panel.set(xlabel="Model's accuracy (share of targets found)", ylabel="People's accuracy")
    axes[0].legend(loc="lower right")
    return figure_files(figure)[".png"]


def with_tables(page: str, found: dict[str, pd.DataFrame]) -> str:
    """The page, with each table put under its mark, `<!-- name -->`."""
    for name, table in found.items():
        before, after = page.split(mark := f"<!-- {name} -->\n")
        page = before + mark + _text(table) + "\n" + re.sub(r"\A(\|.*\n)*", "", after)
    return page


def _text(table: pd.DataFrame) -> str:
    return markdown(table.map(lambda x: "" if pd.isna(x) else x if isinstance(x, str) else f"{x:.3f}"))


def _runs(model: Model) -> int:
    return QUICK_RUNS if model.is_quick else SLOW_RUNS


def _label(data: RealSet) -> str:
    return f"{data.name.capitalize()}, {'Brier' if data.name == 'ellipse' else 'RMSE'}"


def _error(data: RealSet, predicted: FloatArray) -> float:
    return scores(data.table, predicted)["rmse"] ** (2 if data.name == "ellipse" else 1)


def _scored(data: RealSet, predictions: Predictions) -> pd.DataFrame:
    table = pd.DataFrame({name: scores(data.table, predicted) for name, predicted in predictions.items()}).T
    table.loc["centroid share", "r_scenes"] = table.loc["regression", "r_people"] = (
        np.nan
    )  # They cannot vary.
    names = {"rmse": "RMSE", "bias": "Mean error", "r_scenes": "r over scenes", "r_people": "r over people"}
    return table.rename(columns=names)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--real", type=Path, default=REAL, help="the folder of real data")
    parser.add_argument(
        "--work", type=Path, help="keep each step here, to resume. Empty it if a model changes"
    )
    parser.add_argument("--model", help="score this model beside the default, and leave the page alone")
    options = parser.parse_args()
    own = options.model and choose_model(MODELS[DEFAULT], options.model)
    models = {f"{own.name} (yours)": own, DEFAULT: MODELS[DEFAULT]} if own else TESTED
    fitting = real_sets(options.real, SCENES_PER_CELL, SCENE_SEED)
    testing = fitting | {"paper's cells": paper_cells(2 * SCENES_PER_CELL, SCENE_SEED + 1)}
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(fitting, testing, Path(scratch) if own else options.work or Path(scratch))
        as_shipped = {name: shipped(bench, data, models) for name, data in testing.items()}
        if own:
            print(_text(shipped_table(bench, as_shipped, models)))
            return
        held = held_out(bench)
        page = with_tables(PAGE.read_text(encoding="utf-8"), tables(bench, as_shipped, held))
    write_atomically(PAGE.parent / "images" / "real-people.png", draw(bench, as_shipped, held))
    write_atomically(PAGE, page.encode())
    print(f"Wrote {PAGE}.")


if __name__ == "__main__":
    main()
