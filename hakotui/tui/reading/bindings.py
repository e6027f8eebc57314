"""The keys that the reading view and its side-by-side form share."""

from textual.binding import Binding

from hakotui.tui.turns.bindings import turn_key

BINDINGS = [
    Binding(
        "enter,space",
        "unfold",
        "Unfold",
        tooltip="Unfold or fold the turn's retry trace",
        id="reading.unfold",
    ),
    Binding("o", "thoughts", "Thoughts", tooltip="Show or hide Thoughts", id="reading.thoughts"),
    Binding(
        "c",
        "beside",
        "Beside",
        tooltip="Read beside the same scenario and seed in another condition or run",
        id="reading.beside",
    ),
    turn_key("J", "scroll_lines(3)", "scroll_down", "Scroll down"),
    turn_key("K", "scroll_lines(-3)", "scroll_up", "Scroll up"),
]
