"""A table as arrays. It stands in for a data frame, since pandas takes longer to import than most to read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from analysis.errors import AnalysisError

Rows = slice | NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Text:
    """A column of text: each row's place in `labels`. The first label is "", for an empty cell."""

    codes: NDArray[np.int32]
    labels: Sequence[str]

    def tolist(self) -> list[str]:
        """Each row's text."""
        return np.array(self.labels, object).take(self.codes).tolist()

    def is_word(self, word: str) -> NDArray[np.bool_]:
        """The rows that hold a word, in any letter case."""
        return np.array([label.lower() == word for label in self.labels])[self.codes]


@dataclass(frozen=True, eq=False)
class Table:
    """Columns by name. A missing number is NaN."""

    path: Path
    texts: dict[str, Text]
    numbers: dict[str, NDArray[np.floating]]

    def __len__(self) -> int:
        return len(next(iter(self.texts.values())).codes if self.texts else next(iter(self.numbers.values())))

    def where(self, keep: NDArray[np.bool_]) -> Self:
        """The rows that a mask keeps."""
        texts = {name: Text(text.codes[keep], text.labels) for name, text in self.texts.items()}
        return type(self)(self.path, texts, {name: values[keep] for name, values in self.numbers.items()})

    def without_blank_rows(self) -> Self:
        """The rows that hold anything."""
        blank = np.ones(len(self), bool)
        for name in (*self.texts, *self.numbers):
            blank &= self.texts[name].codes == 0 if name in self.texts else np.isnan(self.numbers[name])
            if not blank.any():
                return self
        return self.where(~blank)

    def require_filled(self, names: Iterable[str]) -> None:
        """Refuse a row that leaves one of these columns empty."""
        for name in names:
            filled = self.texts[name].codes != 0 if name in self.texts else np.isfinite(self.numbers[name])
            if not filled.all():
                row = filled.argmin()
                cells = [f"{key}={text.labels[text.codes[row]]}" for key, text in self.texts.items()]
                cells += [f"{key}={values[row]!s}" for key, values in self.numbers.items()]
                raise AnalysisError(
                    f"{self.path}: {name} is missing in the row {', '.join(cells)[:200]}. "
                    "Fill it in on every row."
                )

    def groups(self, first: str, second: str) -> dict[tuple[str, str], Rows]:
        """The rows of each pair of ids, in the file's order. Rows that lie together cost no copy."""
        if not len(self):
            return {}
        a, b = self.texts[first], self.texts[second]
        starts, order = _run_starts(a.codes, b.codes), None
        if len(starts) > len(a.labels) * len(b.labels) or _repeats(a.codes[starts], b.codes[starts]):
            # NumPy sorts integers of up to 16 bits in linear time.
            order = np.lexsort([text.codes.astype(np.min_scalar_type(len(text.labels))) for text in (b, a)])
            starts = _run_starts(a.codes[order], b.codes[order])
        heads = starts if order is None else order[starts]
        keys = zip(*(Text(text.codes[heads], text.labels).tolist() for text in (a, b)), strict=True)
        spans = map(slice, starts.tolist(), [*starts[1:].tolist(), len(self)])
        return {key: span if order is None else order[span] for key, span in zip(keys, spans, strict=True)}


def _run_starts(a: NDArray[np.int32], b: NDArray[np.int32]) -> NDArray[np.intp]:
    changes = np.ones(len(a), bool)
    changes[1:] = (a[1:] != a[:-1]) | (b[1:] != b[:-1])
    return np.flatnonzero(changes)


def _repeats(a: NDArray[np.int32], b: NDArray[np.int32]) -> bool:
    pairs = np.sort(a.astype(np.int64) << 32 | b)
    return bool((pairs[1:] == pairs[:-1]).any())
