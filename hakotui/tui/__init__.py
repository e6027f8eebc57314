"""The screens. Only this package imports Textual."""

import os

# With the kitty keyboard protocol, an IME commit of five or more kana arrives as garbage.
# Textual reads this when it is imported.
os.environ.setdefault("TEXTUAL_DISABLE_KITTY_KEY", "1")
# A change waits for the next frame. No frame is drawn while nothing changes, so this is free.
os.environ.setdefault("TEXTUAL_FPS", "240")
