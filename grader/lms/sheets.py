"""CSV files as people save them: read into cells, written back with only chosen cells changed."""

import csv
import io
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from bs4 import UnicodeDammit

from grader.errors import UserError

MAX_BYTES = 20 * 2**20
_LINES_SEARCHED_FOR_HEADER = 30


@dataclass(frozen=True)
class CsvFile:
    """A table whose `rows`, by record number, are trimmed and as wide as its `header`."""

    path: Path
    header: list[str]
    rows: dict[int, list[str]]
    delimiter: str
    encoding: str
    byte_order_mark: bytes
    records: list[str]

    def column(self, *names: str) -> int | None:
        """The column of the first of these names that the header has, however it is spelt."""
        labels = [label(cell) for cell in self.header]
        return next((labels.index(label(name)) for name in names if label(name) in labels), None)

    def values(self, column: int) -> list[str]:
        return [row[column] for row in self.rows.values()]

    def filled(self, values: Mapping[tuple[int, int], str]) -> bytes:
        """The file with new values, by record number and column, and every other byte kept."""
        records = list(self.records)
        for (number, column), value in values.items():
            before = _cells(records[number], self.delimiter)
            records[number] = _spliced(records[number], column, value, self.delimiter)
            before += [""] * (column + 1 - len(before))
            before[column] = value
            if _cells(records[number], self.delimiter) != before:
                raise UserError(f"{self.path}: row {number + 1} cannot be filled in safely.")
        return self.byte_order_mark + "".join(records).encode(self.encoding)


def label(heading: str) -> str:
    """A heading without letter case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", heading.casefold())


def read_sheet(path: Path, header_score: Callable[[list[str]], int], expected: str) -> CsvFile:
    """Read a CSV file. Its header is the early row, split by whichever delimiter, that scores best.

    `expected` describes that header, for the message when no row scores at all.
    """
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is larger than the limit of {MAX_BYTES // 2**20} MB for a sheet.")
    data = path.read_bytes()
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    if "\0" in text:
        raise UserError(f"{path} is not a CSV file. In a spreadsheet, save it as “CSV UTF-8”.")

    lines = list(io.StringIO(text, newline=""))
    score, start, _, delimiter = max(
        (
            (header_score(cells := _cells(line[:100_000], delimiter)), -i, len(cells), delimiter)
            for i, line in enumerate(lines[:_LINES_SEARCHED_FOR_HEADER])
            for delimiter in ",;\t|"
        ),
        key=lambda candidate: candidate[:3],
        default=(0, 0, 0, ","),
    )
    if not score:
        raise UserError(f"{path} has no header row that I recognise. It needs {expected}.")
    records, header, rows = _table(path, lines, -start, delimiter)
    mark = data[: len(data) - len(decoded.markup)]
    return CsvFile(path, header, rows, delimiter, encoding, mark, records)


def _table(
    path: Path, lines: list[str], start: int, delimiter: str
) -> tuple[list[str], list[str], dict[int, list[str]]]:
    """The text of every record, the header at line `start`, and the rows below it."""
    records, table = lines[:start], {}
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    done = start
    try:
        for cells in reader:
            table[len(records)] = [cell.strip() for cell in cells]
            records.append("".join(lines[done : start + reader.line_num]))
            done = start + reader.line_num
    except csv.Error as error:
        raise UserError(f"{path}, line {done + 1}: {error}. Is a quote left open?") from error
    header = table.pop(start)
    rows = {}
    for number, cells in table.items():
        if not any(cells) or cells == header:
            continue
        if "\n" in "".join(cells) and records[number].count('"') % 2:
            raise UserError(f"{path}, row {number + 1}: a quote is opened and never closed.")
        if any(cells[len(header) :]):
            raise UserError(
                f"{path}, row {number + 1} has more cells than the header. "
                f"A value that contains “{delimiter}” needs quotes around it."
            )
        rows[number] = (cells + [""] * len(header))[: len(header)]
    return records, header, rows


def _cells(record: str, delimiter: str) -> list[str]:
    return next(csv.reader([record], delimiter=delimiter, skipinitialspace=True), [])


def _spliced(record: str, column: int, value: str, delimiter: str) -> str:
    """`record` with one cell replaced. The csv module would quote all the others afresh."""
    body = record.rstrip("\r\n")
    separator = re.escape(delimiter)
    cells = re.findall(rf'((?: *"(?:[^"]|"")*")?[^{separator}]*){separator}', body + delimiter)
    cells += [""] * (column + 1 - len(cells))
    quoted = delimiter in value or cells[column].startswith('"')
    cells[column] = f'"{value}"' if quoted else value
    return delimiter.join(cells) + record[len(body) :]


def number(cell: str) -> float | None:
    """The value of a cell with a decimal point or comma; None for anything else."""
    if re.fullmatch(r"\d{1,3}(,\d{3})+\.\d+|\d{1,3}(\.\d{3})+,\d+", cell):
        cell = re.sub(r"[.,](?=.*[.,])", "", cell)
    return float(cell.replace(",", ".")) if re.fullmatch(r"-?\d+([.,]\d+)?", cell) else None


def as_text(value: str) -> str:
    """`value` in a form that a spreadsheet shows and does not run as a formula."""
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
