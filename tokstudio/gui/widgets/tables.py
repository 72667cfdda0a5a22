"""The product's look for a table, and a read-only one whose size costs nothing."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QKeySequence, QShortcut
from PySide6.QtWidgets import QAbstractItemDelegate, QAbstractItemView, QHeaderView, QTableView

from tokstudio.display import printable
from tokstudio.gui.theme import mono_font
from tokstudio.gui.widgets.text import tooltip

Index = QModelIndex | QPersistentModelIndex
Cell = Callable[[int, int], object]
ROOT = QModelIndex()
_Role = Qt.ItemDataRole
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_LONGEST_CELL = 500


def style_table(table: QTableView, name: str) -> None:
    """Whole rows, no grid, and a Tab key that leaves the table."""
    table.setAccessibleName(name)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setTabKeyNavigation(False)
    table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    table.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + 12)
    header = table.horizontalHeader()
    header.setHighlightSections(False)
    header.setStretchLastSection(True)
    header.setDefaultAlignment(_LEFT)


def fit_rows(table: QTableView, most: int, spare: int = 0) -> None:
    """As tall as its rows, up to `most` of them, and `spare` pixels more."""
    rows = max(min(table.model().rowCount(), most), 1) * table.verticalHeader().defaultSectionSize()
    edges = table.horizontalHeader().sizeHint().height() + 2 * table.frameWidth()
    table.setFixedHeight(rows + edges + spare)


def selected_rows(table: QTableView) -> list[int]:
    ranges = table.selectionModel().selection().toList()
    return sorted({row for each in ranges for row in range(each.top(), each.bottom() + 1)})


def end_editing(table: QTableView, *, keep: bool) -> None:
    """Call before rows change: Qt would hand a late edit to whatever is in its row by then."""
    if editor := table.indexWidget(table.currentIndex()):
        if keep:
            table.commitData(editor)
        table.closeEditor(editor, QAbstractItemDelegate.EndEditHint.NoHint)


def on_delete(table: QTableView, remove: Callable[[], object]) -> None:
    shortcut = QShortcut(QKeySequence.StandardKey.Delete, table)
    shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
    shortcut.activated.connect(remove)


def one_line(text: str) -> str:
    return text if text.isprintable() else printable(text).replace("\n", "↵")


class _Cells(QAbstractTableModel):
    def __init__(
        self, columns: dict[str, str], numeric: Collection[int], mono: Collection[int]
    ) -> None:
        super().__init__()
        self.columns = columns
        self.rows = 0
        self.bold_rows: Collection[int] = ()
        self.cell: Cell = lambda row, column: ""
        self._numeric, self.mono, self._font = numeric, mono, mono_font()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self.rows

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def text(self, row: int, column: int) -> str:
        return one_line(str(self.cell(row, column))[:_LONGEST_CELL])

    def data(self, index: Index, role: int = _Role.DisplayRole) -> object:
        match role:
            case _Role.DisplayRole:
                return self.text(index.row(), index.column())
            case _Role.ToolTipRole:
                return tooltip(self.text(index.row(), index.column()))
            case _Role.TextAlignmentRole:
                return RIGHT if index.column() in self._numeric else _LEFT
            case _Role.FontRole if index.row() in self.bold_rows:
                bold = QFont()
                bold.setBold(True)
                return bold
            case _Role.FontRole if index.column() in self.mono:
                return self._font
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> object:
        if orientation != Qt.Orientation.Horizontal:
            return None
        match role:
            case _Role.DisplayRole:
                return list(self.columns)[section]
            case _Role.ToolTipRole:
                return tooltip(list(self.columns.values())[section])
            case _Role.TextAlignmentRole:
                return RIGHT if section in self._numeric else _LEFT
        return None


class CellTable(QTableView):
    """`columns` maps each heading to its help. The `wide` ones share the spare room."""

    selection_changed = Signal()

    def __init__(
        self,
        name: str,
        columns: dict[str, str],
        *,
        wide: Collection[int] = (),
        numeric: Collection[int] = (),
        mono: Collection[int] = (),
    ) -> None:
        super().__init__()
        self._cells = _Cells(columns, numeric, mono)
        self._narrow = [column for column in range(len(columns)) if column not in wide]
        self.setModel(self._cells)
        style_table(self, name)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.horizontalHeader().setStretchLastSection(not wide)
        self.horizontalHeader().setSectionsClickable(False)
        for column in wide:
            self.horizontalHeader().setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)
        self.selectionModel().selectionChanged.connect(self.selection_changed)
        self._fit()

    @property
    def row_count(self) -> int:
        return self._cells.rows

    def set_cells(self, rows: int, cell: Cell) -> None:
        self._cells.beginResetModel()
        self._cells.rows, self._cells.cell = rows, cell
        self._cells.endResetModel()
        self._fit()

    def set_rows(self, rows: Sequence[Sequence[object]], bold: Collection[int] = ()) -> None:
        self._cells.bold_rows = bold
        self.set_cells(len(rows), lambda row, column: rows[row][column])

    def selected_rows(self) -> list[int]:
        return selected_rows(self)

    def fit_height(self, most_rows: int) -> None:
        # Without a wide column to give way, the table may have to scroll sideways.
        scrolls = self.horizontalHeader().stretchLastSection()
        fit_rows(self, most_rows, self.horizontalScrollBar().sizeHint().height() * scrolls + 4)

    def _fit(self) -> None:
        """From a few rows at each end, which is far quicker than Qt's own fitting."""
        rows, header = range(self.row_count), self.horizontalHeader()
        sample = {*rows[:20], *rows[-20:]}
        spare_digit = "0" if len(sample) < len(rows) else ""
        for column in self._narrow:
            font = mono_font() if column in self._cells.mono else self.font()
            texts = [self._cells.text(row, column) + spare_digit for row in sample]
            widest = max(map(QFontMetrics(font).horizontalAdvance, texts), default=0)
            self.setColumnWidth(column, max(header.sectionSizeHint(column), min(widest + 20, 240)))
