"""Which model a command runs: a built-in name, the user's file or function, or what `fit` chose.

A fit.json may have come from anyone, so the path in it is never followed. It identifies a user's model by a
hash of its text, and only a file that this user has named before answers to that hash.
"""

import contextlib
import functools
import json
import re
import sys
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from analysis.errors import AnalysisError
from experiment.record.errors import RecordError
from experiment.record.files import write_atomically
from experiment.study.code import from_data
from experiment.study.columns import IDS
from model.errors import ModelError
from model.interface import Model
from model.registry import ModelLike, built_in_from, load_model, with_variant
from model.user_code import read_code
from stimuli.cache import cache_folder
from stimuli.reading.text import count

if TYPE_CHECKING:  # A report that is reused should not wait for pandas.
    import pandas as pd

FIT_FILE = "fit.json"
MAX_FIT_BYTES = 10**8
_SAME_SHARE = 0.9


@dataclass(frozen=True)
class Fitted:
    """What a fit.json holds besides the group's model. Each is by participant."""

    people: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """The values in which they differ from the group. No test of prediction may use these."""
    answers: Mapping[str, str] = field(default_factory=dict)
    """From `answer_marks`: what the fit has seen."""

    def model_of(self, participant: str | None, group: Model) -> Model:
        """A stranger's is the group's."""
        values = self.people.get(participant) if participant else None
        return group.with_settings(**values) if values else group

    def has_seen(self, trials: "pd.DataFrame") -> list[str]:
        """The people whose answers in these trials were fitted, though either may have further trials."""
        pairs = {
            who: (set(marks.split()), set(self.answers[who].split()))
            for who, marks in answer_marks(trials[trials["participant"].isin(self.answers)]).items()
        }
        return [who for who, (a, b) in pairs.items() if len(a & b) >= _SAME_SHARE * min(len(a), len(b))]

    def notices(self, trials: "pd.DataFrame") -> list[str]:
        """Who among these people has values of their own."""
        if not self.people:
            return []
        names = set(trials["participant"])
        own = len(names & self.people.keys())
        text = f"The fit has values of their own for {own} of {count(len(names), 'participant')}."
        text += " The others get the group's." * (own < len(names))
        if by_id := len((names & self.people.keys()) - set(self.has_seen(trials))):
            text += (
                f" {by_id} of them match by their id alone, not by their trials. If those are other people, "
                "delete `people` from a copy of the fit's file, and give that."
            )
        return [text]


def names_as_fitted(model: Model, folder_name: str, *, from_sessions: bool) -> bool:
    """Whether the model says that it was fitted to, or designed on, the data in this folder.

    A built-in model names public data, which a folder of sessions is not, whatever it is called.
    """
    return folder_name in model.fitted_to and (bool(model.code) or not from_sessions)


def answer_marks(trials: "pd.DataFrame") -> dict[str, str]:
    """By participant: a checksum of each answered trial, by which a fit knows its data again."""
    marks: dict[str, list[str]] = {}
    for who, trial, scene, score in trials[[*IDS, "accuracy"]].dropna().to_numpy().tolist():
        marks.setdefault(who, []).append(f"{zlib.crc32(f'{trial} {scene} {score:.3f}'.encode()):08x}")
    return {who: " ".join(own) for who, own in marks.items()}


def fitted_in(named: ModelLike | None) -> Fitted:
    """It is empty unless a fit's file is named."""
    return _read_fit(path)[1] if (path := _fit_path(named)) else Fitted()


def choose_model(default: Model, named: ModelLike | None = None, variant: str | None = None) -> Model:
    """The model that the user `named`, or else the default, as its `variant` if one is given.

    Of a fit to each person this is the group's model. `fitted_in` has their own values.
    """
    if named is None:
        return with_variant(default, variant)
    if path := _fit_path(named):
        model = _read_fit(path)[0]
        # A network that can run code stays barred, unless the user's study names the same one.
        model = model if model.embedding == default.embedding else from_data(model)
    elif code := (model := load_model(named)).code:
        with contextlib.suppress(RecordError):
            write_atomically(_note(code.sha256), bytes(code.path), durable=False)
    for caveat in () if isinstance(named, Model) else model.caveats:
        _warn_once(caveat)
    return with_variant(model, variant)


def stored_form(model: Model) -> dict[str, Any]:
    """A model for a JSON file, from which `choose_model` can take it."""
    facts = {"file": str(model.code.path), "sha256": model.code.sha256} if model.code else {}
    return model.model_dump(mode="json") | facts


@functools.cache
def _warn_once(text: str) -> None:
    print(f"Warning: {text}", file=sys.stderr)


def _note(sha256: str) -> Path:
    return cache_folder() / "named_models" / sha256


def _fit_path(named: ModelLike | None) -> Path | None:
    if isinstance(named, str | Path) and Path(named).suffix.lower() == ".json":
        return Path(named).expanduser()
    return None


def _read_fit(path: Path) -> tuple[Model, Fitted]:
    remedy = f"Give the {FIT_FILE} that `fit` wrote."
    if not path.is_file() or path.stat().st_size > MAX_FIT_BYTES:
        raise AnalysisError(f"{path}: there is no such file, or it is far too large. {remedy}")
    try:
        content = json.loads(path.read_bytes())
        fits = content.get("fits", [content])
        if len(fits) > 1 and "model" not in content:
            raise AnalysisError(
                f"{path}: holds {len(fits)} people's models, and none for the group. Fit again."
            )
        stored = dict(content.get("model") or fits[0]["model"])  # The first is the one that people edit.
        model = _users(path, stored) if "sha256" in stored else built_in_from(stored)
        answers = {who: " ".join(marks.split()) for who, marks in content.get("answers", {}).items()}
        fitted = Fitted(content.get("people", {}), answers)
        for who, values in fitted.people.items():
            if unknown := values.keys() - model.ranges.keys():
                raise ModelError(f"{min(unknown)} of participant {who} is none of {', '.join(model.ranges)}.")
            fitted.model_of(who, model)
        return model, fitted
    except AnalysisError:
        raise
    except ValidationError as error:
        fault = error.errors()[0]
        raise AnalysisError(f"{path}: {fault['loc'][0]} is not allowed. {fault['msg']}.") from None
    except json.JSONDecodeError as error:
        raise AnalysisError(
            f"{path}, line {error.lineno}: this is not valid JSON ({error.msg}). Mend the file: "
            "JSON takes no comments, and no comma after a last value. If the file breaks off, copy it again."
        ) from None
    except ModelError as error:
        raise AnalysisError(f"{path}: {error}") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise AnalysisError(f"{path}: holds no fitted model. {remedy}") from None


def _users(path: Path, stored: dict[str, Any]) -> Model:
    sha256 = str(stored["sha256"])
    if not (re.fullmatch("[0-9a-f]{64}", sha256) and _note(sha256).is_file()):
        raise AnalysisError(
            f"{path}: this fit is of the code in {stored.get('file')!r}, which you have not named on this "
            "computer, so it is not run.\nIf you trust that file, run any command once with --model FILE.py. "
            "The fit then works too."
        )
    if read_code(file := Path(_note(sha256).read_text(encoding="utf-8"))).sha256 != sha256:
        raise AnalysisError(
            f"{path}: {file} has been edited since this fit, whose values may not suit the new code.\n"
            "Fit it again, or undo the edit. Or make those values its defaults, and give it as --model."
        )
    return load_model(file).with_settings(**stored["values"])
