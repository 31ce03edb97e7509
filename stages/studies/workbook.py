"""An xlsx workbook of one sheet, whose cells are text or numbers and never formulas."""

from collections import defaultdict
from collections.abc import Sequence
from io import BytesIO

import xlsxwriter

# None writes no cell, and "" an empty one in its style.
Cell = str | float | None

LINE, WRAPPED, HEADING, BOX = "line", "wrapped", "heading", "box"
_WRAPS = {"text_wrap": True, "valign": "top", "align": "left"}
_STYLES = {
    LINE: {},
    WRAPPED: _WRAPS,
    HEADING: _WRAPS | {"bold": True, "bottom": 1},
    # As text, so that a note that begins with = or - is kept as it is typed.
    BOX: _WRAPS | {"bg_color": "#FCF1D6", "border": 4, "num_format": "@"},
}
_LINE_POINTS, _TALLEST_ROW = 16, 409


class Workbook:
    def __init__(self, name: str, widths: Sequence[int], style: str, frozen_rows: int) -> None:
        """`style` is that of the columns, and of rows that are given no other."""
        self._file = BytesIO()
        self._book = xlsxwriter.Workbook(self._file, {"in_memory": True})
        self._sheet = self._book.add_worksheet(name)
        self._formats = {
            key: self._book.add_format(look | {"quote_prefix": True}) for key, look in _STYLES.items()
        }
        self._styles, self._rows = [style] * len(widths), 0
        # The first and last row of each stretch of adjacent cells, by their column and choices.
        self._offered: defaultdict[tuple[int, str], list[list[int]]] = defaultdict(list)
        for column, width in enumerate(widths):
            self._sheet.set_column(column, column, width, self._formats[style])
        self._sheet.freeze_panes(frozen_rows, 0)

    def add_row(self, cells: Sequence[Cell], styles: Sequence[str] = (), lines: int = 1) -> None:
        """The row has room for `lines`, since not every program fits its height to the text."""
        sheet, row = self._sheet, self._rows
        for column, (cell, style) in enumerate(zip(cells, styles or self._styles, strict=False)):
            if cell == "":
                sheet.write_blank(row, column, None, self._formats[style])
            elif isinstance(cell, str):
                # Unlike `write`, this makes no formula or link. The library would pass <r>...</r> on as XML.
                text = f"{cell} " if cell.endswith("</r>") else cell
                sheet.write_string(row, column, text, self._formats[style])
            elif cell is not None:
                sheet.write_number(row, column, cell, self._formats[style])
        if lines > 1:
            sheet.set_row(row, min(lines * _LINE_POINTS, _TALLEST_ROW))
        self._rows += 1

    def offer(self, column: int, choices: str) -> None:
        """List these choices, split at commas, in a cell of the last row. Others may still be typed."""
        stretches, row = self._offered[column, choices], self._rows - 1
        if stretches and stretches[-1][1] == row - 1:
            stretches[-1][1] = row
        else:
            stretches.append([row, row])

    def finish(self) -> bytes:
        for (column, choices), stretches in self._offered.items():
            allowed = {"validate": "list", "source": choices.split(","), "show_error": False}
            for first, last in stretches:
                self._sheet.data_validation(first, column, last, column, allowed)
        self._book.close()
        return self._file.getvalue()
