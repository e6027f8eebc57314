"""What a widget that moves leaves behind on Japanese text."""

import sys

from tests.terminal.session import running

# One of the two boxes has its edges inside double-width characters, wherever the text starts.
PROGRAM = """
from textual.widgets import Static
from hakotui.config.settings import Settings
from hakotui.tui.base_app import BaseApp

class Covered(BaseApp):
    CSS = '''
    .box { position: absolute; width: 6; height: 1; }
    #odd { offset: 5 0; }
    #even { offset: 6 1; }
    '''

    def compose(self):
        yield Static("あいうえおかきくけこ\\nさしすせそたちつてと")
        yield Static("[odd]", id="odd", classes="box", markup=False)
        yield Static("[even]", id="even", classes="box", markup=False)

    def key_x(self):
        for box in self.query(".box"):
            box.offset += (30, 0)

Covered(Settings()).run_in_terminal()
"""


def test_wide_characters_come_back_whole_from_under_a_box():
    with running(program=[sys.executable, "-c", PROGRAM]) as session:
        session.sees("[odd]", "[even]")
        session.type("x")
        session.until(lambda: session.screen.buffer[1][41].data == "]")
        assert "あいうえおかきくけこ" in session.text
        assert "さしすせそたちつてと" in session.text
