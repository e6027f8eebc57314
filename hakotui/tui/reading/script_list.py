"""The scrolling script."""

from typing import TypeVar

from textual.binding import Binding

from hakotui.tui.widgets.block_list import BlockList
from hakotui.tui.widgets.row_list import RowList

Item = TypeVar("Item")


class ScriptList(BlockList[Item], inherit_bindings=False):
    """Enter is left to the screen, so that the key bar says what it does there."""

    BINDINGS = [each for each in RowList.BINDINGS if isinstance(each, Binding) and not each.show]
