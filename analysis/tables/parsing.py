"""Parse one CSV or Parquet table as people really save it, or say what is wrong with it."""

import re
from collections import deque
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import Literal
from unicodedata import normalize

import numpy as np
import pyarrow as pa
from pyarrow import csv

from analysis.errors import AnalysisError
from analysis.tables.header import HEAD_BYTES, Header, canonical, find_header, not_utf8, require_columns
from analysis.tables.table import Table, Text
from analysis.tables.writing import from_text
from experiment.record.arrow import as_array

Kind = Literal["text", "number", "single"]

MAX_FILE_BYTES = 8 * 10**9
MISSING = ["", ".", "NA", "N/A", "n/a", "na", "#N/A", "NaN", "nan", "NAN", "NULL", "null", "None"]
NUMBER = r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?"
_PIECE_BYTES, _BLOCK_BYTES = 2**21, 2**18
"""What a thread takes of a file at a time, and what Arrow parses of that at once: a core's cache holds it."""
_PIECES_AHEAD = 16
"""Of those that are joined. More would only pile up."""
_TYPES = {"text": pa.dictionary(pa.int32(), pa.string()), "number": pa.float64(), "single": pa.float32()}
_STORED_AS = {"text": np.int32, "number": np.float64, "single": np.float32}


def read_table(
    path: Path, columns: Mapping[str, Kind], optional: Collection[str] = (), *, others: bool = False
) -> Table:
    """The named columns, and with `others` all the rest as text. Blank rows are dropped.

    Text is only trimmed, so `007` and `NA` stay as they are. "single" numbers take half the memory.
    """
    if not path.is_file():
        raise AnalysisError(f"{path}: there is no such file. Check the path.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise AnalysisError(
            f"{path}: the limit for one table is {MAX_FILE_BYTES // 10**9} GB. Split the participants "
            "over several folders; a participant's result does not depend on the others."
        )
    required = [name for name in columns if name not in optional]
    header = None if path.suffix.lower() == ".parquet" else find_header(path, required)
    names = header.names if header else _parquet_names(path)
    require_columns(path, names, required)
    kinds = {name: columns.get(name, "text") for name in names if name in columns or (others and name)}
    return _read_csv(path, header, kinds) if header else _read_parquet(path, kinds)


def _read_csv(path: Path, header: Header, kinds: Mapping[str, Kind]) -> Table:
    names = [name or f" {index}" for index, name in enumerate(header.names)]
    try:
        with closing(_typed_batches(path, header, names, kinds)) as batches:
            return _gather(path, batches, kinds, header.line + 1)
    except (pa.ArrowInvalid, UnicodeDecodeError):
        # Another decimal mark, stray spaces, a line break in a cell or a real fault: look at the text itself.
        return _gather(path, _text_batches(path, header, names, kinds), kinds, header.line + 1)


def _typed_batches(
    path: Path, header: Header, names: list[str], kinds: Mapping[str, Kind]
) -> Generator[pa.RecordBatch]:
    """In pieces: Arrow's own stream uses one core, and reading at once would double the memory."""
    types = csv.ConvertOptions(
        column_types={name: _TYPES[kind] for name, kind in kinds.items()},
        include_columns=list(kinds),
        null_values=MISSING,
        decimal_point=header.decimal_mark,
        check_utf8=False,  # Decoding each distinct text checks it, and is much quicker.
    )
    separator = csv.ParseOptions(delimiter=header.separator)

    def line_after(offset: int) -> int:
        line_break = re.search(rb"[\r\n]+", file.read_at(HEAD_BYTES, offset))
        return offset + line_break.end() if line_break else size

    def parse(start: int, end: int) -> list[pa.RecordBatch]:
        options = csv.ReadOptions(
            use_threads=False,
            block_size=_BLOCK_BYTES,
            skip_rows=0 if start else header.line,
            column_names=names,
        )
        piece = pa.py_buffer(file.read_at(end - start, start))
        return csv.read_csv(piece, options, separator, types).to_batches()

    ahead: deque[Future[list[pa.RecordBatch]]] = deque()
    with pa.OSFile(str(path)) as file, ThreadPoolExecutor(pa.cpu_count()) as pool:
        size = file.size()
        edges = sorted({0, *map(line_after, range(_PIECE_BYTES, size, _PIECE_BYTES)), size})
        for start, end in pairwise(edges):
            ahead.append(pool.submit(parse, start, end))
            while len(ahead) > (_PIECES_AHEAD if end < size else 0):
                yield from ahead.popleft().result()


def _text_batches(
    path: Path, header: Header, names: list[str], kinds: Mapping[str, Kind]
) -> Iterator[pa.RecordBatch]:
    ragged: list[csv.InvalidRow] = []

    def skip_if_blank(row: csv.InvalidRow) -> str:
        if not row.text.replace(header.separator, "").strip():
            return "skip"
        ragged.append(row)
        return "error"

    try:
        yield from csv.open_csv(
            path,
            # From the header's own row, so that a table with no other rows still opens.
            csv.ReadOptions(
                use_threads=False, skip_rows=header.line - 1, column_names=names, skip_rows_after_names=1
            ),
            csv.ParseOptions(
                delimiter=header.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=skip_if_blank,
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(kinds, pa.string()), include_columns=list(kinds)),
        )
    except pa.ArrowInvalid as error:
        if ragged:
            row = ragged[0]
            raise AnalysisError(
                f"{path}, line {row.number}: {row.text[:80]!r} has {row.actual_columns} values, but the "
                f"header has {row.expected_columns}. Mend or delete the line. Decimal commas need ; between "
                "values, and R's write.table needs row.names = FALSE."
            ) from None
        if "UTF8" in str(error):
            raise not_utf8(path) from None
        if "straddling" in str(error) and path.stat().st_size < HEAD_BYTES:
            return  # A header with no line break after it, and so no rows.
        cause = "a line is over 1 MB long" if "straddling" in str(error) else error
        raise AnalysisError(f"{path}: this is not a CSV table ({cause}). Save it again as CSV.") from None


def _parquet_names(path: Path) -> list[str]:
    import pyarrow.parquet as pq

    try:
        return [canonical(name) for name in pq.read_schema(path).names]
    except pa.ArrowException:
        raise AnalysisError(f"{path}: this is not a whole Parquet file. Write or copy it again.") from None


def _read_parquet(path: Path, kinds: Mapping[str, Kind]) -> Table:
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            batches = file.iter_batches(
                2**20, columns=[n for n in file.schema_arrow.names if canonical(n) in kinds]
            )
            return _gather(path, (batch.rename_columns(list(kinds)) for batch in batches), kinds, 1)
    except pa.ArrowException as error:
        raise AnalysisError(
            f"{path}: cannot be read ({error}). Write it again, with plain columns."
        ) from None


def _gather(path: Path, batches: Iterable[pa.RecordBatch], kinds: Mapping[str, Kind], line: int) -> Table:
    """Join batches. Each column grows in place, so a table never takes more memory than its values."""
    values = {name: bytearray() for name in kinds}
    labels: dict[str, dict[str, int]] = {name: {"": 0} for name in kinds}
    marks = {name: set[str]() for name in kinds}
    for batch in batches:
        for name, kind in kinds.items():
            column = batch[name]
            if kind == "text":
                values[name] += _codes(column, labels[name]).data
                continue
            if not (pa.types.is_floating(column.type) or pa.types.is_integer(column.type)):
                column = _numbers(column.cast(pa.string()), path, name, line, marks[name])
            values[name] += as_array(column).astype(_STORED_AS[kind], copy=False).data
        line += len(batch)
    arrays = {name: np.frombuffer(values[name], _STORED_AS[kind]) for name, kind in kinds.items()}
    texts = {name: Text(arrays.pop(name), _ids(labels[name])) for name in kinds if kinds[name] == "text"}
    return Table(path, texts, arrays).without_blank_rows()


def _codes(column: pa.Array, labels: dict[str, int]) -> np.ndarray:
    """Each value's number in `labels`, which grows with every new one."""
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        from pyarrow.compute import binary_join

        column = binary_join(column.cast(pa.list_(pa.string())), ";")
    if column.type != _TYPES["text"]:
        column = column.cast(pa.string()).dictionary_encode()
    typed = [text or "" for text in column.dictionary.to_pylist()] + [""]
    codes = [labels.setdefault(from_text(normalize("NFC", text.strip())), len(labels)) for text in typed]
    indices = column.indices.fill_null(len(typed) - 1) if column.null_count else column.indices
    return np.array(codes, np.int32).take(as_array(indices))


def _ids(labels: Collection[str]) -> list[str]:
    """A whole column of the form `7.0` is whole numbers that pandas or NumPy held as floats."""
    floats = all(re.fullmatch(r"(\d+\.0)?", label) for label in labels)
    return [label.removesuffix(".0") if floats else label for label in labels]


def _numbers(text: pa.Array, path: Path, name: str, line: int, marks: set[str]) -> pa.Array:
    """Numbers from text with either decimal mark. `marks` collects those that the column has used."""
    from pyarrow import compute as pc  # Slow to import, and most tables do not get here.

    text = pc.replace_substring(pc.utf8_trim_whitespace(text), "−", "-")
    text = pc.if_else(pc.is_in(text, pa.array(MISSING)), None, text)
    marks.update(mark for mark in ".," if pc.any(pc.match_substring(text, mark)).as_py())
    try:
        numbers = pc.replace_substring(text, ",", ".").cast(pa.float64())
    except pa.ArrowInvalid:
        row = pc.index(pc.match_substring_regex(text, f"^{NUMBER}$"), False).as_py()
        raise AnalysisError(
            f"{path}, line {line + row}: {name} is {text[row].as_py()[:40]!r}, which is not a number. "
            "Write it plainly, like 1234.5, or leave it empty if it is missing."
        ) from None
    if len(marks) > 1:
        raise AnalysisError(
            f"{path}: {name} has both points and commas, so 1,234 could mean two things. "
            "Use one decimal mark, and no thousands separator."
        )
    return numbers
