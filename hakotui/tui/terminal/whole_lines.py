"""Making Textual repaint whole lines.

It repaints the rectangle that a widget left or moved from. An edge that falls inside a
double-width character blanks that character, and the hole stays.
"""

from textual._compositor import ChopsUpdate, Compositor
from textual.geometry import Region

_render_partial_update = Compositor.render_partial_update


def _render_whole_lines(self: Compositor) -> ChopsUpdate | None:
    width = self.size.width
    self._dirty_regions = {Region(0, area.y, width, area.height) for area in self._dirty_regions}
    return _render_partial_update(self)


def repaint_whole_lines() -> None:
    Compositor.render_partial_update = _render_whole_lines  # type: ignore[method-assign]
