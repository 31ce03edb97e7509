"""An xlsx workbook of one sheet, whose cells are text or numbers and never formulas.

The libraries in Python take a second over a large study. The compiled ones cannot give single cells both
a list of choices and the mark that keeps them text.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from io import BytesIO
from itertools import product
from string import ascii_uppercase
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

# None writes no cell, and "" an empty one in its style.
Cell = str | float | None

# Places in `cellXfs` below. BOX is shaded, and keeps what is typed into it as text.
LINE, WRAPPED, HEADING, BOX = "1234"

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_WRAPS = 'quotePrefix="1" applyAlignment="1"><alignment horizontal="left" vertical="top" wrapText="1"/></xf>'
_DOTTED = "".join(f'<{side} style="dotted"/>' for side in ("left", "right", "top", "bottom"))
_STYLES = f"""<styleSheet {_MAIN}>
<fonts count="2">
  <font><sz val="11"/><name val="Calibri"/></font>
  <font><b/><sz val="11"/><name val="Calibri"/></font>
</fonts>
<fills count="3">
  <fill><patternFill patternType="none"/></fill>
  <fill><patternFill patternType="gray125"/></fill>
  <fill><patternFill patternType="solid"><fgColor rgb="FFFCF1D6"/></patternFill></fill>
</fills>
<borders count="3">
  <border><left/><right/><top/><bottom/><diagonal/></border>
  <border><left/><right/><top/><bottom style="thin"/><diagonal/></border>
  <border>{_DOTTED}<diagonal/></border>
</borders>
<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
<cellXfs count="5">
  <xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>
  <xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0" quotePrefix="1"/>
  <xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0" {_WRAPS}
  <xf numFmtId="0" fontId="1" fillId="0" borderId="1" xfId="0" applyFont="1" applyBorder="1" {_WRAPS}
  <xf numFmtId="49" fontId="0" fillId="2" borderId="2" xfId="0" applyNumberFormat="1" applyFill="1"
    applyBorder="1" {_WRAPS}
</cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>
</styleSheet>"""
# The workbook's parts by kind. The sheet comes first, and so is rId1.
_PARTS = {"worksheet": "worksheets/sheet1.xml", "styles": "styles.xml", "sharedStrings": "sharedStrings.xml"}
_LINE_POINTS, _TALLEST_ROW = 16, 409
_LETTERS = [*ascii_uppercase, *map("".join, product(ascii_uppercase, repeat=2))]
# XML cannot hold these, or would change them.
_CODED = [chr(code) for code in (*range(1, 9), *range(11, 32), 0xFFFE, 0xFFFF)]


class _Endings(dict[Cell, str]):
    """What follows a cell's address and style, by its value."""

    def __init__(self) -> None:
        super().__init__({"": "/>"})
        self.texts: list[str] = []

    def __missing__(self, cell: Cell) -> str:
        if isinstance(cell, str):
            self[cell] = f' t="s"><v>{len(self.texts)}</v></c>'
            self.texts.append(cell)
        else:
            self[cell] = f"><v>{cell:.16g}</v></c>"
        return self[cell]


class Workbook:
    def __init__(self, name: str, widths: Sequence[int], style: str, frozen_rows: int) -> None:
        """`style` is that of the columns, and of rows that are given no other."""
        self._name, self._widths, self._frozen = name, widths, frozen_rows
        self._styles = [style] * len(widths)
        self._rows: list[str] = []
        self._endings = _Endings()
        # The first and last row of each stretch of adjacent cells, by their column and choices.
        self._offered: defaultdict[tuple[int, str], list[list[int]]] = defaultdict(list)

    def add_row(self, cells: Sequence[Cell], styles: Sequence[str] = (), lines: int = 1) -> None:
        """The row has room for `lines`, since not every program fits its height to the text."""
        number, endings = str(len(self._rows) + 1), self._endings
        written = [
            f'<c r="{letter}{number}" s="{style}"{endings[cell]}'
            for cell, letter, style in zip(cells, _LETTERS, styles or self._styles, strict=False)
            if cell is not None
        ]
        height = min(lines * _LINE_POINTS, _TALLEST_ROW)
        self._rows.append(f'<row r="{number}" ht="{height}">{"".join(written)}</row>')

    def offer(self, column: int, choices: str) -> None:
        """List these choices, split at commas, in a cell of the last row. Others may still be typed."""
        stretches, row = self._offered[column, choices], len(self._rows)
        if stretches and stretches[-1][1] == row - 1:
            stretches[-1][1] = row
        else:
            stretches.append([row, row])

    def __bytes__(self) -> bytes:
        parts = {
            "[Content_Types].xml": _content_types(),
            "_rels/.rels": _relationships({"officeDocument": "xl/workbook.xml"}),
            "xl/_rels/workbook.xml.rels": _relationships(_PARTS),
            "xl/workbook.xml": (
                f'<workbook {_MAIN} xmlns:r="{_RELATIONS}"><bookViews><workbookView/></bookViews>'
                f'<sheets><sheet name="{self._name}" sheetId="1" r:id="rId1"/></sheets></workbook>'
            ),
            f"xl/{_PARTS['worksheet']}": self._sheet(),
            f"xl/{_PARTS['styles']}": _STYLES,
            f"xl/{_PARTS['sharedStrings']}": _shared_strings(self._endings.texts),
        }
        with ZipFile(file := BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for name, xml in parts.items():
                archive.writestr(name, f'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n{xml}')
        return file.getvalue()

    def _sheet(self) -> str:
        columns = "".join(
            f'<col min="{number}" max="{number}" width="{width}" style="{style}" customWidth="1"/>'
            for number, (width, style) in enumerate(zip(self._widths, self._styles, strict=True), 1)
        )
        lists = [
            f'<dataValidation type="list" allowBlank="1" sqref="{_LETTERS[column]}{first}:{_LETTERS[column]}'
            f'{last}"><formula1>"{choices}"</formula1></dataValidation>'
            for (column, choices), stretches in self._offered.items()
            for first, last in stretches
        ]
        offered = f'<dataValidations count="{len(lists)}">{"".join(lists)}</dataValidations>' if lists else ""
        return (
            f'<worksheet {_MAIN}><dimension ref="A1:{_LETTERS[len(self._widths) - 1]}{len(self._rows)}"/>'
            f'<sheetViews><sheetView workbookViewId="0"><pane ySplit="{self._frozen}" '
            f'topLeftCell="A{self._frozen + 1}" activePane="bottomLeft" state="frozen"/></sheetView>'
            f'</sheetViews><sheetFormatPr defaultRowHeight="15"/><cols>{columns}</cols>'
            f"<sheetData>{''.join(self._rows)}</sheetData>{offered}</worksheet>"
        )


def _shared_strings(texts: Sequence[str]) -> str:
    # All at once is quicker. Postgres stores no NUL, so no text has one.
    joined = re.sub(r"_(?=x[0-9A-Fa-f]{4})", "_x005F_", escape("\0".join(texts)))
    for character in _CODED:
        joined = joined.replace(character, f"_x{ord(character):04X}_")
    opening, closing = '<si><t xml:space="preserve">', "</t></si>"
    items = joined.replace("\0", closing + opening)
    return f"<sst {_MAIN}>{opening}{items}{closing}</sst>"


def _relationships(parts: dict[str, str]) -> str:
    listed = "".join(
        f'<Relationship Id="rId{number}" Type="{_RELATIONS}/{kind}" Target="{path}"/>'
        for number, (kind, path) in enumerate(parts.items(), 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{listed}</Relationships>'


def _content_types() -> str:
    vendor = "application/vnd.openxmlformats"
    listed = "".join(
        f'<Override PartName="/xl/{path}" ContentType="{vendor}-officedocument.spreadsheetml.{kind}+xml"/>'
        for kind, path in {"sheet.main": "workbook.xml", **_PARTS}.items()
    )
    return (
        f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        f'<Default Extension="rels" ContentType="{vendor}-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{listed}</Types>'
    )
