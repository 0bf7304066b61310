"""Draw Qt Designer forms in several styles. The truth is what the widgets ask to have painted."""

import io
import re
from collections.abc import Hashable
from pathlib import Path
from random import Random
from xml.etree import ElementTree

from PyQt5 import QtWidgets as w
from PyQt5 import uic
from PyQt5.QtCore import QEvent, QModelIndex, QPoint, QPointF, QRect, Qt
from PyQt5.QtGui import (
    QColor,
    QFont,
    QFontDatabase,
    QFontMetricsF,
    QIcon,
    QImage,
    QPaintDevice,
    QPaintEngine,
    QPainter,
    QPalette,
    QStandardItem,
    QStandardItemModel,
    QTextItem,
)

from training.render.toolkits.common import FONT_FILES, PICTURES, STRINGS, Truth, render_all, value

_STYLES = [
    "Fusion",
    "Fusion",
    "Breeze",
    "Breeze",
    "Oxygen",
    "Windows",
    "cleanlooks",
    "plastique",
    "Adwaita",
]
_FIELDS = w.QLineEdit, w.QComboBox, w.QAbstractSpinBox, w.QTextEdit, w.QPlainTextEdit
_PANELS = w.QGroupBox, w.QAbstractItemView, w.QStackedWidget, w.QMenu, w.QToolBar, w.QScrollArea
_LARGEST = 1100, 850
app = w.QApplication(["forms"])
_loaded = (QFontDatabase.addApplicationFont(str(file)) for file in FONT_FILES)
FAMILIES = sorted({name for id in _loaded for name in QFontDatabase.applicationFontFamilies(id)})


class _TextEngine(QPaintEngine):
    def __init__(self) -> None:
        super().__init__(QPaintEngine.AllFeatures)
        self.texts: list[tuple[QPointF, str, QFont]] = []

    def drawTextItem(self, point: QPointF, item: QTextItem) -> None:
        self.texts.append((self.painter().deviceTransform().map(point), item.text(), item.font()))

    def _ignore(self, *_: object) -> bool:
        return True

    def _draw_nothing(self, *_: object) -> None:
        pass

    def type(self) -> QPaintEngine.Type:
        return QPaintEngine.User

    begin = end = _ignore
    updateState = drawPixmap = drawPath = drawPolygon = drawImage = _draw_nothing
    drawRects = drawLines = drawPoints = drawEllipse = drawTiledPixmap = _draw_nothing


class _TextRecorder(QPaintDevice):
    def __init__(self, like: QImage) -> None:
        super().__init__()
        self.engine, self._like = _TextEngine(), like

    def paintEngine(self) -> QPaintEngine:
        return self.engine

    def metric(self, which: QPaintDevice.PaintDeviceMetric) -> int:
        like = self._like
        sizes: dict[int, int] = {
            self.PdmWidth: like.width(),
            self.PdmHeight: like.height(),
            self.PdmDepth: 32,
        }
        return (sizes | {self.PdmDevicePixelRatio: 1, self.PdmDevicePixelRatioScaled: 65536}).get(
            which, 96
        )


def _loaded_form(path: Path) -> w.QWidget:
    """Its program's own widgets become the classes that they extend."""
    root = ElementTree.fromstring(re.sub(r"(\w+)::\w+::", r"\1::", path.read_text("utf-8")))
    bases = {c.findtext("class"): c.findtext("extends") or "" for c in root.iter("customwidget")}
    for element in root.iter("widget"):
        if not hasattr(w, name := element.attrib["class"]) and name != "Line":
            element.set("class", bases[name] if hasattr(w, bases.get(name, "")) else "QWidget")
        for part in list(element):
            if part.get("stdset") == "0" or part.get("name") in ("icon", "pixmap", "styleSheet"):
                element.remove(part)
    for part in [p for p in root if p.tag in ("customwidgets", "connections", "resources")]:
        root.remove(part)
    return uic.loadUi(io.BytesIO(ElementTree.tostring(root)))


def _icon(dice: Random) -> QIcon:
    return QIcon(str(dice.choice(PICTURES)))


def _filled_view(view: w.QAbstractItemView, dice: Random) -> None:
    count = 1 if isinstance(view, w.QListView) else dice.randint(1, 5)
    columns = [STRINGS["names"], *dice.choices(STRINGS["columns"], k=count - 1)]
    model, has_icons, has_checks = (
        QStandardItemModel(view),
        dice.random() < 0.6,
        dice.random() < 0.2,
    )
    model.setHorizontalHeaderLabels(dice.choices(STRINGS["names"], k=count))
    parent = model
    for _ in range(dice.randint(2, 16)):
        row = [QStandardItem(dice.choice(column)) for column in columns]
        if has_icons:
            row[0].setIcon(_icon(dice))
        if has_checks:
            row[0].setCheckState(dice.choice([Qt.Checked, Qt.Unchecked]))
        parent.appendRow(row)
        if isinstance(view, w.QTreeView) and dice.random() < 0.25:
            parent = dice.choice([model, row[0]])
    view.setModel(model)
    if isinstance(view, w.QTreeView):
        view.expandAll()
        view.header().setDefaultSectionSize(dice.randint(110, 190))
    view.setCurrentIndex(model.index(dice.randrange(6), 0))


def _fill(widget: w.QWidget, dice: Random) -> None:
    if isinstance(widget, w.QTabWidget | w.QStackedWidget) and widget.count():
        widget.setCurrentIndex(dice.randrange(widget.count()))
    elif isinstance(widget, w.QGroupBox | w.QCheckBox | w.QRadioButton) and widget.isCheckable():
        widget.setChecked(dice.random() < 0.55)
    elif isinstance(widget, w.QAbstractButton) and (not widget.text() or dice.random() < 0.3):
        widget.setIcon(_icon(dice))
    elif isinstance(widget, w.QComboBox) and not widget.count():
        widget.addItem(value(dice))
    elif type(widget) is w.QLineEdit and not isinstance(widget.parent(), _FIELDS):
        widget.setText(value(dice) if dice.random() < 0.85 else "")
    elif type(widget) in (w.QTreeView, w.QTableView, w.QListView) and not widget.model():
        _filled_view(widget, dice)


def _window(form: w.QWidget, dice: Random) -> w.QWidget:
    """Perhaps with a side list, a tool bar and a title bar, as in a dialog of preferences."""
    window = w.QMainWindow()
    window.setCentralWidget(middle := w.QWidget())
    layout = w.QHBoxLayout(middle)
    if dice.random() < 0.35:
        layout.addWidget(side := dice.choice([w.QListView, w.QTreeView])())
        side.setFixedWidth(dice.randint(140, 240))
    form.setWindowFlags(Qt.Widget)
    layout.addWidget(form)
    if dice.random() < 0.25:
        tools = window.addToolBar("")
        for _ in range(dice.randint(4, 14)):
            tools.addAction(_icon(dice), "")
    if dice.random() < 0.6:
        return window
    (area := w.QMdiArea()).addSubWindow(window)
    window.parent().setWindowTitle(dice.choice(STRINGS["options"]))
    window.parent().setWindowIcon(_icon(dice))
    return area


class _Structure:
    def __init__(self, window: w.QWidget, truth: Truth) -> None:
        self._window, self._truth, self._nodes = window, truth, dict[Hashable, int]()

    def _node(self, key: Hashable, parent: int, kind: str = "") -> int:
        if key not in self._nodes:
            self._nodes[key] = self._truth.node(parent, kind)
        return self._nodes[key]

    def of_widget(self, widget: w.QWidget) -> int:
        if widget is self._window:
            return self._node(widget, -1)
        parent = widget.parentWidget()
        if isinstance(parent, _FIELDS):
            return self.of_widget(parent)
        kinds = {w.QLabel: "label", _FIELDS: "value", _PANELS: "panel", w.QPushButton: "button"}
        kind = next((kind for types, kind in kinds.items() if isinstance(widget, types)), "")
        above = self.of_widget(parent)
        return self._node(widget, self._in_layout(parent.layout(), widget, above) or above, kind)

    def _in_layout(self, layout: w.QLayout | None, widget: w.QWidget, above: int) -> int | None:
        if not layout:
            return None
        for index in range(layout.count()):
            item, own = layout.itemAt(index), self._node(layout, above)
            if isinstance(layout, w.QGridLayout | w.QFormLayout):
                row, *rest = layout.getItemPosition(index)
                if len(rest) == 1 or rest[1] == 1:
                    own = self._node((layout, row), own, "row")
            found = own if item.widget() is widget else self._in_layout(item.layout(), widget, own)
            if found:
                return found
        return None

    def _cell(self, view: w.QAbstractItemView, row: Hashable, column: int, kind: str) -> int:
        table = self._node((view, "table"), self.of_widget(view), "table")
        line = self._node((view, row), table, "row")
        cells = [self._node((view, row, n), line, kind) for n in range(column + 1)]
        return cells[-1]

    def text_at(self, point: QPoint) -> tuple[int, w.QWidget] | None:
        if not (widget := self._window.childAt(point)):
            return None
        own, view = widget.mapFrom(self._window, point), widget.parentWidget()
        if isinstance(view, w.QHeaderView):
            if view.orientation() == Qt.Vertical:
                return self._node(view, self.of_widget(view), "unknown"), widget
            holder = self._cell(
                view.parentWidget(), "head", max(view.logicalIndexAt(own), 0), "head"
            )
        elif isinstance(view, w.QAbstractItemView) and (index := view.indexAt(own)).isValid():
            holder = self._cell(view, index.siblingAtColumn(0), index.column(), "cell")
        elif isinstance(widget, w.QTabBar):
            holder = self._node((widget, widget.tabAt(own)), self.of_widget(widget))
        else:
            holder = self.of_widget(widget)
        return self._node((holder, "text"), holder, "text"), widget

    def _mark(
        self, widget: w.QWidget, box: QRect, is_on: bool, holder: int, has_text: bool
    ) -> None:
        if widget.visibleRegion().contains(box.center()):
            corner = widget.mapTo(self._window, box.topLeft())
            label = self._node((holder, "text"), holder, "text") if has_text else -1
            edges = corner.x(), corner.y(), corner.x() + box.width(), corner.y() + box.height()
            self._truth.marks.append(
                ("on" if is_on else "off", *edges, self._truth.node(holder, "", label))
            )

    def add_controls(self, widget: w.QWidget) -> None:
        style = widget.style()
        if isinstance(widget, w.QCheckBox | w.QRadioButton):
            (option := w.QStyleOptionButton()).initFrom(widget)
            part = (
                style.SE_CheckBoxIndicator
                if isinstance(widget, w.QCheckBox)
                else style.SE_RadioButtonIndicator
            )
            box = style.subElementRect(part, option, widget)
            self._mark(widget, box, widget.isChecked(), self.of_widget(widget), bool(widget.text()))
        elif isinstance(widget, w.QGroupBox) and widget.isCheckable():
            (option := w.QStyleOptionGroupBox()).initFrom(widget)
            option.text, option.textAlignment = widget.title(), widget.alignment()
            option.subControls = (
                style.SC_GroupBoxCheckBox | style.SC_GroupBoxLabel | style.SC_GroupBoxFrame
            )
            box = style.subControlRect(style.CC_GroupBox, option, style.SC_GroupBoxCheckBox, widget)
            self._mark(widget, box, widget.isChecked(), self.of_widget(widget), True)
        elif isinstance(widget, w.QTreeView | w.QTableView | w.QListView) and widget.model():
            for y in range(4, widget.viewport().height(), 12):
                self._add_item_control(widget, widget.indexAt(QPoint(90, y)).siblingAtColumn(0))

    def _add_item_control(self, view: w.QAbstractItemView, index: QModelIndex) -> None:
        state = index.data(Qt.CheckStateRole)
        if state is not None and (view, index, "control") not in self._nodes:
            self._nodes[view, index, "control"] = -1
            (option := w.QStyleOptionViewItem()).initFrom(view)
            option.rect, option.features = view.visualRect(index), option.HasCheckIndicator
            box = view.style().subElementRect(w.QStyle.SE_ItemViewItemCheckIndicator, option, view)
            self._mark(
                view.viewport(), box, state == Qt.Checked, self._cell(view, index, 0, "cell"), True
            )


def _truth_of(window: w.QWidget, image: QImage, scale: float) -> Truth:
    recorder, truth = _TextRecorder(image), Truth(scale)
    painter = QPainter(recorder)
    window.render(painter)
    painter.end()
    structure, done = _Structure(window, truth), set()
    for point, text, font in recorder.engine.texts:
        metrics = QFontMetricsF(font)
        cap, place = metrics.capHeight(), (text, round(point.x() / 4), round(point.y() / 4))
        found = structure.text_at(QPoint(int(point.x() + 2), int(point.y() - cap / 2)))
        if found and not any(
            (text, place[1] + x, place[2] + y) in done for x in (-1, 0, 1) for y in (-1, 0, 1)
        ):
            done.add(place)  # some styles draw a text twice, to etch it
            shows = lambda x, y, own=found[1]: window.childAt(int(x), int(y)) is own  # noqa: E731
            truth.line(text, point.x(), point.y(), cap, metrics.horizontalAdvance, found[0], shows)
    for widget in window.findChildren(w.QWidget):
        if widget.isVisible():
            structure.add_controls(widget)
    return truth


def _render(path: Path, dice: Random, picture: Path) -> Truth:
    app.setStyle(style := dice.choice(_STYLES))
    grey = (
        dice.randint(40, 66)
        if dice.random() < 0.22 and style != "Adwaita"
        else dice.randint(222, 246)
    )
    palette = QPalette(QColor(grey, grey, grey))
    palette.setColor(
        QPalette.Highlight, QColor.fromHsl(dice.choice([205, 215, dice.randrange(360)]), 190, 125)
    )
    app.setPalette(palette)
    (font := QFont(dice.choice(FAMILIES))).setPixelSize(dice.randint(11, 15))
    app.setFont(font)
    window = _window(_loaded_form(path), dice)
    try:
        for widget in window.findChildren(w.QWidget):
            _fill(widget, dice)
        window.show()
        inner = window.subWindowList()[0] if isinstance(window, w.QMdiArea) else window
        hint = inner.sizeHint()
        size = [
            min(side + dice.randint(0, 160), most)
            for side, most in zip((hint.width(), hint.height()), _LARGEST, strict=True)
        ]
        inner.resize(*size)
        window.resize(inner.width(), inner.height())
        app.processEvents()
        scale = dice.choice([1, 1, 1, 1.5, 2])
        image = QImage(window.size() * scale, QImage.Format_RGB32)
        image.setDevicePixelRatio(scale)
        image.fill(palette.window().color())
        window.render(image)
        image.save(str(picture), quality=80)
        return _truth_of(window, image, scale)
    finally:
        window.deleteLater()
        app.sendPostedEvents(None, QEvent.DeferredDelete)


if __name__ == "__main__":
    render_all(_render, ["*.ui"])
