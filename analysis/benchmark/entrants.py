"""The models that are tested, and what each has seen before."""

import json
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path, PureWindowsPath

import pandas as pd

from analysis.errors import AnalysisError
from analysis.replication.cells import finding_of
from analysis.running.models import Fitted, choose_model, fitted_in, names_as_fitted
from experiment.study.published_finding import FINDINGS
from experiment.study.schema import load_study
from model.interface import Model
from model.registry import DEFAULT, MODELS


@dataclass(frozen=True)
class Entrant:
    name: str
    """For tables. No two have the same."""
    model: Model
    fitted_to: frozenset[str]
    """The findings and data folders that it was fitted to or designed on."""
    fitted: Fitted
    """A fit to trials knows them by their answers, whatever their folder is called."""

    def has_seen(self, name: str, rows: pd.DataFrame, *, from_sessions: bool = False) -> bool:
        """Whether it was fitted to or designed on these people's trials, or means."""
        return (
            names_as_fitted(self.model, Path(name).name, from_sessions=from_sessions)
            or Path(name).name in self.fitted_to.difference(self.model.fitted_to)  # A fit's own data.
            or ("participant" in rows and bool(self.fitted.has_seen(rows)))
        )


def entrants(names: Sequence[str] = ()) -> list[Entrant]:
    """As `--model` names them. `all` stands for every built-in model, and none for the default."""
    wanted = (each for name in names or [DEFAULT] for each in (MODELS if name == "all" else [name]))
    models = {name: choose_model(MODELS[DEFAULT], name) for name in dict.fromkeys(wanted)}
    alike, found = Counter(model.name for model in models.values()), []
    for name, model in models.items():
        is_fit, fitted = Path(name).suffix.lower() == ".json", fitted_in(name)
        by_name = _data_of_fit(Path(name).expanduser()) if is_fit and not fitted.answers else []
        seen = frozenset([*model.fitted_to, *by_name])
        found.append(Entrant(name if is_fit or alike[model.name] > 1 else model.name, model, seen, fitted))
    return found


def unknown_claims(model: Model, in_this_run: Collection[str]) -> list[str]:
    """A notice for each name in a user's `FITTED_TO` that counts for nothing here. A near miss is refused."""
    if not model.code:
        return []
    for name, value in vars(model.code.module).items():
        if name != "FITTED_TO" and isinstance(value, str | list | tuple) and _meant(name, ["FITTED_TO"]):
            raise AnalysisError(f"{model.name}: {name} is not read. If you mean FITTED_TO, call it that.")
    unknown = [name for name in model.fitted_to if name not in (*FINDINGS, *in_this_run)]
    for name in unknown:
        # A user's own names may differ in one sign, as study1 and study2 do.
        stem = PureWindowsPath(name).stem
        if meant := _meant(stem, in_this_run, likeness=1) or _meant(stem, FINDINGS):
            raise AnalysisError(
                f"{model.name}: FITTED_TO names {name!r}, so {meant!r} would count as new to the model. "
                "Mend the spelling or, if those are other data, leave the name out."
            )
    return [
        f"{model.name}: FITTED_TO names {name!r}, which is no finding or folder here." for name in unknown
    ]


def _meant(typed: str, names: Collection[str], likeness: float = 0.85) -> str | None:
    known = {name.casefold(): name for name in names}
    return next((known[near] for near in get_close_matches(typed.casefold(), known, 1, likeness)), None)


def _data_of_fit(path: Path) -> list[str]:
    """The folder that it was fitted to, and any finding that has the means that it was fitted to."""
    match json.loads(path.read_bytes()):
        case {"settings": {"data_name": str(folder), "means": list(means)}}:
            return [folder, *(name for name in FINDINGS if _has_means(name, means))]
        case {"settings": {"data_name": str(folder)}} | {"settings": {"source": str(folder)}}:
            return [PureWindowsPath(folder).name]  # It takes either kind of slash.
    return []


def _has_means(name: str, means: list[float]) -> bool:
    """A finding gives people's values to three decimals."""
    people = finding_of(load_study(name)).people.values()
    return all(any(abs(mean - value) < 0.00051 for value in people) for mean in means)
