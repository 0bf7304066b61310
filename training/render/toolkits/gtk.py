"""Draw GTK Builder forms in several themes. The truth is in their labels' and entries' layouts."""

from collections.abc import Iterator
from pathlib import Path
from random import Random
from xml.etree import ElementTree

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import GLib, Gtk, Pango  # noqa: E402

from training.render.toolkits.common import PICTURES, Truth, render_all, value  # noqa: E402

_THEMES = """Adwaita Adwaita Adwaita-dark Arc Arc-Dark Numix Greybird Materia Materia-dark Yaru
    Yaru-dark Breeze Breeze-Dark HighContrast""".split()
_FAMILIES = ["DejaVu Sans", "Liberation Sans", "Liberation Sans"]
_CAP = 0.72  # of the font's size
_LARGEST = 1400
_PANELS = Gtk.Frame, Gtk.ScrolledWindow, Gtk.Notebook, Gtk.HeaderBar
_KINDS = {
    Gtk.ComboBox: "value",
    Gtk.Entry: "value",
    Gtk.CheckButton: "",
    Gtk.Button: "button",
    _PANELS: "panel",
}
_Edges = tuple[int, int, int, int]
GLib.log_set_writer_func(lambda *_: GLib.LogWriterOutput.HANDLED)


def _content(path: Path) -> Gtk.Widget:
    root = ElementTree.parse(path).getroot()
    for element in root.iter():
        if element.tag == "object" and not hasattr(Gtk, element.get("class", "")[3:]):
            element.set("class", "GtkDrawingArea")
            element[:] = []
        element[:] = [
            part
            for part in element
            if part.tag != "signal" and part.get("internal-child") != "accessible"
        ]
    builder = Gtk.Builder()
    builder.add_from_string(ElementTree.tostring(root, "unicode"))
    tops = [
        o
        for o in builder.get_objects()
        if isinstance(o, Gtk.Box | Gtk.Grid | Gtk.Window) and not o.get_parent()
    ]
    top = max(tops, key=lambda widget: len(list(_all_in(widget))))
    if not isinstance(top, Gtk.Window):
        return top
    top.remove(content := top.get_child())
    top.destroy()
    return content


def _children(widget: Gtk.Widget) -> list[Gtk.Widget]:
    found: list[Gtk.Widget] = []
    if isinstance(widget, Gtk.Container):
        widget.forall(found.append)
    return found


def _all_in(widget: Gtk.Widget) -> Iterator[Gtk.Widget]:
    yield widget
    for child in _children(widget):
        yield from _all_in(child)


def _fill(widget: Gtk.Widget, dice: Random) -> None:
    if isinstance(widget, Gtk.CheckButton):
        widget.set_inconsistent(False)
        widget.set_active(dice.random() < 0.5)
    elif isinstance(widget, Gtk.Notebook) and widget.get_n_pages():
        widget.set_current_page(dice.randrange(widget.get_n_pages()))
    elif isinstance(widget, Gtk.ComboBoxText):
        widget.append_text(value(dice))
        widget.set_active(0)
    elif type(widget) is Gtk.Entry:
        widget.set_text(value(dice))
    elif isinstance(widget, Gtk.Image):
        widget.set_from_file(str(dice.choice(PICTURES)))
    elif isinstance(widget, Gtk.TreeView):
        widget.set_model(None)


def _with_switches(content: Gtk.Widget, dice: Random) -> None:
    """As GNOME's own settings have them, in place of some fields."""
    for grid in [widget for widget in _all_in(content) if isinstance(widget, Gtk.Grid)]:
        for child in grid.get_children():
            if isinstance(child, Gtk.Entry | Gtk.ComboBox) and dice.random() < 0.4:
                place = grid.child_get(child, "left-attach", "top-attach")
                switch = Gtk.Switch(
                    visible=True, active=dice.random() < 0.5, halign=dice.choice([1, 2]), valign=3
                )
                grid.remove(child)
                grid.attach(switch, *place, 1, 1)


class _Structure:
    def __init__(self, window: Gtk.Window, size: int) -> None:
        self.truth, self._window, self._cap = Truth(1), window, _CAP * size

    def _box(self, widget: Gtk.Widget) -> _Edges:
        x, y = widget.translate_coordinates(self._window, 0, 0)
        return x, y, x + widget.get_allocated_width(), y + widget.get_allocated_height()

    def add(self, widget: Gtk.Widget, parent: int, clip: _Edges) -> None:
        if not widget.get_mapped():
            return
        box = self._box(widget)
        left, top = map(max, clip[:2], box[:2])
        right, bottom = map(min, clip[2:], box[2:])
        clip = left, top, right, bottom
        kind = next((kind for types, kind in _KINDS.items() if isinstance(widget, types)), "")
        is_a_label = isinstance(widget, Gtk.Label) and not widget.get_ancestor(Gtk.Button)
        node, rows = self.truth.node(parent, "label" if is_a_label else kind), dict[int, int]()
        self._add_text(widget, box, node, clip)
        for child in _children(widget):
            holder = node
            if isinstance(widget, Gtk.Grid) and widget.child_get(child, "height") == [1]:
                (row,) = widget.child_get(child, "top-attach")
                holder = rows[row] = rows.get(row) or self.truth.node(node, "row")
            self.add(child, holder, clip)
        if (
            isinstance(widget, Gtk.CheckButton | Gtk.Switch)
            and clip[1] < (box[1] + box[3]) / 2 < clip[3]
        ):
            self._add_control(widget, box, node)

    def _add_control(self, widget: Gtk.Widget, box: _Edges, node: int) -> None:
        label = None if isinstance(widget, Gtk.Switch) else widget.get_child()
        if isinstance(widget, Gtk.Switch) or widget.get_mode():
            right = (
                self._box(label)[0] - 1
                if label and label.get_mapped()
                else min(box[2], box[0] + 80)
            )
            own = self.truth.node(node, "", node + 1 if label else -1)
            self.truth.marks.append(
                ("on" if widget.get_active() else "off", *box[:2], right, box[3], own)
            )

    def _add_text(self, widget: Gtk.Widget, box: _Edges, node: int, clip: _Edges) -> None:
        if isinstance(widget, Gtk.Label | Gtk.Entry):
            layout, (x, y), own = (
                widget.get_layout(),
                widget.get_layout_offsets(),
                widget.get_allocation(),
            )
            if isinstance(widget, Gtk.Label):
                x, y = x - own.x, y - own.y
        elif isinstance(widget, Gtk.CellView) and (row := widget.get_displayed_row()):
            layout = widget.create_pango_layout(str(widget.get_model()[row][0]))
            x, y = 2, (box[3] - box[1] - layout.get_pixel_size()[1]) / 2
        else:
            return
        data, lines, run = (
            layout.get_text().encode(),
            layout.get_iter(),
            self.truth.node(node, "text"),
        )
        for line in layout.get_lines_readonly():
            start = line.start_index

            def width_of(text: str, line: Pango.LayoutLine = line, start: int = start) -> float:
                return float(line.index_to_x(start + len(text.encode()), False) / Pango.SCALE)

            if start and data[start - 1 : start] == b"\n":
                run = self.truth.node(node, "text")
            left, baseline = (
                lines.get_line_extents()[1].x / Pango.SCALE,
                lines.get_baseline() / Pango.SCALE,
            )
            shows = lambda x, y: clip[0] < x < clip[2] and clip[1] < y < clip[3]  # noqa: E731
            text = data[start : start + line.length].decode()
            self.truth.line(
                text, box[0] + x + left, box[1] + y + baseline, self._cap, width_of, run, shows
            )
            lines.next_line()


def _render(path: Path, dice: Random, picture: Path) -> Truth:
    settings, size = Gtk.Settings.get_default(), dice.randint(11, 16)
    # Loading a theme takes longer than a picture, so it changes only now and then.
    settings.set_property("gtk-theme-name", _THEMES[int(picture.stem) // 6 % len(_THEMES)])
    settings.set_property("gtk-font-name", f"{dice.choice(_FAMILIES)} {size}px")
    content, window = _content(path), Gtk.OffscreenWindow(border_width=dice.randint(2, 14))
    try:
        window.add(content)
        window.get_style_context().add_class("background")
        if dice.random() < 0.35:
            _with_switches(content, dice)
        for widget in list(_all_in(content)):
            _fill(widget, dice)
        content.show()
        window.show()
        if max(window.get_allocated_width(), window.get_allocated_height()) > _LARGEST:
            raise ValueError("too large")
        while Gtk.events_pending():
            Gtk.main_iteration()
        window.get_window().process_updates(True)
        window.get_pixbuf().savev(str(picture), "png", ["compression"], ["1"])
        structure = _Structure(window, size)
        structure.add(content, -1, (0, 0, _LARGEST, _LARGEST))
        return structure.truth
    finally:
        window.destroy()


if __name__ == "__main__":
    Gtk.Settings.get_default().set_property("gtk-enable-animations", False)
    render_all(_render, ["*.ui", "*.glade"])
