"""Text, spreadsheet and Parquet files as grids of text, indexed by row number."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import python_calamine

from hydrolib.errors import HydrolibError

TEXT, WORKBOOKS = (
    (".csv", ".tsv", ".txt", ".rdb", ".dat", ".tab"),
    (".xlsx", ".xlsm", ".xls", ".ods"),
)
PARQUET, NETCDF = (".parquet", ".pq"), (".nc", ".nc4", ".cdf")
MOST_BYTES, MOST_WORKBOOK_BYTES = 2_000_000_000, 200_000_000
SAMPLE = 500  # rows from which a file's layout is worked out
#: Each separator, and how a line shows it. Commas and spaces also stand in numbers and dates.
SEPARATORS = {"\t": "\t", ";": ";", "|": r"\|", ",": ",", " ": r'\d +-?\d| "?-?[\d.]+"?\s*$'}
STRINGS = pd.StringDtype("pyarrow")


@dataclass(frozen=True, eq=False)
class Sheet:
    """`cells` has no empty row and no comment. `decimal` is the mark, if the format fixes it."""

    source: str
    name: str
    cells: pd.DataFrame
    separator: str = ""
    decimal: str | None = None

    def fault(self, row: object, problem: str) -> HydrolibError:
        """An error about one row."""
        return HydrolibError(f"{self.source}, row {row}: {problem}")


def sheets(path: Path) -> Iterator[Sheet]:
    """The file's one table, or each sheet of a workbook."""
    suffix = path.suffix.lower()
    if path.stat().st_size > (most := MOST_WORKBOOK_BYTES if suffix in WORKBOOKS else MOST_BYTES):
        raise HydrolibError(f"{path} is over {most / 1e6:.0f} MB: split it into a folder of files.")
    try:
        if suffix in WORKBOOKS:
            yield from _workbook(path)
        else:
            yield _parquet(path) if suffix in PARQUET else _text(path)
    except (pa.ArrowException, python_calamine.CalamineError, csv.Error, OSError) as error:
        raise HydrolibError(f"{path} could not be read: {str(error).splitlines()[0]}") from None


def _text(path: Path) -> Sheet:
    decoded = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if decoded is None:
        raise HydrolibError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252.")
    content = decoded.output()
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8")
    sample = list(islice((line for line in lines if line.strip() and line[0] != "#"), SAMPLE))
    later = sample[len(sample) // 2 :]  # past any title
    found = (
        mark
        for mark, sign in SEPARATORS.items()
        if 2 * sum(bool(re.search(sign, line)) for line in later) > len(later)
    )
    separator = next(found, ",")
    if separator == " ":
        content = re.sub(rb"(?<![^ \r\n]) +| +(?![^\r\n])", b"", content)  # what pads the columns
        later = [" ".join(line.split()) for line in later]
    width = int(np.median([len(row) for row in csv.reader(later, delimiter=separator)] or 1))

    # Titles and short rows have another width, so they are split one by one.
    uneven: dict[int, list[str]] = {}

    def keep(row: pyarrow.csv.InvalidRow) -> str:
        uneven[row.number] = next(csv.reader([row.text], delimiter=separator), [])
        return "skip"

    names = [str(number) for number in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(content),
        pyarrow.csv.ReadOptions(use_threads=False, column_names=names, block_size=1 << 24),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=keep,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    last = len(table) + len(uneven)
    rows = np.delete(np.arange(1, last + 1), np.array(list(uneven), int) - 1)
    cells = _frame(table).set_axis(rows)
    if uneven := {n: row for n, row in uneven.items() if row}:
        others = pd.DataFrame(
            zip_longest(*uneven.values()), columns=list(uneven), dtype=object
        ).T.astype(STRINGS)
        cells = pd.concat([cells, others]).sort_index()
    sheet = Sheet(str(path), path.stem, _tidy(cells), separator)
    more_lines_than_rows = content.count(b"\n", 0, -1) >= last
    for _, column in cells.items() if more_lines_than_rows else ():
        if (swallowed := column.str.contains(rf"\n.*\d.*[{separator}]").fillna(False)).any():
            raise sheet.fault(swallowed.idxmax(), "a quotation mark is not closed.")
    return sheet


def _workbook(path: Path) -> Iterator[Sheet]:
    grids = pd.read_excel(path, None, header=None, dtype=object, na_filter=False, engine="calamine")
    grids = {name: grid for name, grid in grids.items() if not grid.empty}
    for name, grid in grids.items():
        cells = _tidy(grid.map(_typed).astype(STRINGS).set_axis(grid.index + 1))
        yield Sheet(f"{path}, sheet {name}" if len(grids) > 1 else str(path), name, cells)


def _typed(cell: object) -> str:
    """A number gets a fourth decimal where three could be mistaken for thousands."""
    text = str(cell)
    return text + "0" * (isinstance(cell, float) and text[-4:-3] == ".")


def _parquet(path: Path) -> Sheet:
    frame = pd.read_parquet(path)
    if not isinstance(frame.index, pd.RangeIndex):
        frame = frame.reset_index(drop=frame.index.name in frame)
    periods = [name for name, kind in frame.dtypes.items() if isinstance(kind, pd.PeriodDtype)]
    frame = frame.assign(**{name: frame[name].dt.to_timestamp() for name in periods})
    table = pa.Table.from_pandas(frame, preserve_index=False)
    table = table.drop_columns(
        [f.name for f in table.schema if pa.types.is_binary(f.type) or pa.types.is_nested(f.type)]
    )
    columns = [
        pa.chunked_array([[name], *column.cast(pa.string()).chunks])
        for name, column in zip(table.column_names, table.columns, strict=True)
    ]
    return Sheet(
        str(path), path.stem, _tidy(_frame(pa.table(columns, table.column_names))), decimal="."
    )


def _frame(table: pa.Table) -> pd.DataFrame:
    return table.to_pandas(types_mapper=lambda _: STRINGS).set_axis(
        range(table.num_columns), axis=1
    )


def _may_have_spaces(texts: pa.Array | pa.ChunkedArray) -> bool:
    """Far cheaper than trimming. As signed bytes, all but printable ASCII is 32 or less."""
    stored = (chunk.buffers()[2] for chunk in getattr(texts, "chunks", [texts]))
    return any(np.frombuffer(one, "i1").min(initial=127) <= 32 for one in stored if one)


def _tidy(cells: pd.DataFrame) -> pd.DataFrame:
    filled, columns = np.zeros(len(cells), bool), {}
    for name, column in cells.items():
        texts = pa.array(column).fill_null("")
        if _may_have_spaces(texts):
            texts = pc.utf8_trim_whitespace(texts)
        if (here := np.asarray(pc.binary_length(texts)) > 0).any():
            filled |= here
            columns[name] = pd.array(texts, STRINGS)
    cells = pd.DataFrame(columns, cells.index, copy=False)
    if filled.any():  # a gauge may be called #1, so a comment has a space
        filled &= ~cells.iloc[:, 0].str.match(r"#+\s").to_numpy(bool)
        lone = cells[cells.iloc[:, 0] == "#"]
        filled &= ~cells.index.isin(lone.index[(lone.iloc[:, 1:] == "").all(axis=1)])
    return cells if filled.all() else cells[filled]
