"""The conversation screen's keys. The footer, the help and the palette are made from these."""

from textual.binding import Binding


def _key(keys: str, action: str, name: str, meaning: str, footer: str = "") -> Binding:
    return Binding(
        keys, action, footer or meaning, show=bool(footer), tooltip=meaning, id=f"turns.{name}"
    )


BINDINGS = [
    _key("n", "jump('issue', 1)", "next_issue", "Next issue", "Next"),
    _key("N", "jump('issue', -1)", "previous_issue", "Previous issue"),
    _key("u", "jump('GiveUp', 1)", "next_give_up", "Next GIVE_UP"),
    _key("U", "jump('GiveUp', -1)", "previous_give_up", "Previous GIVE_UP"),
    _key("b", "jump('FormatBreak', 1)", "next_break", "Next format break"),
    _key("B", "jump('FormatBreak', -1)", "previous_break", "Previous format break"),
    _key("l,right", "step_session(1)", "next_session", "Next session"),
    _key("h,left", "step_session(-1)", "previous_session", "Previous session"),
    _key("s", "sessions", "sessions", "Go to the list of sessions"),
    _key("i", "issues", "issues", "List issues only, worst kind first", "Issues"),
    Binding("slash", "search", "Search", tooltip="Search and filter the turns", id="search"),
    _key("f", "follow", "follow", "Follow the newest turn, or pause"),
    _key("J,space", "scroll_turn(6)", "scroll_down", "Scroll the turn down"),
    _key("K", "scroll_turn(-6)", "scroll_up", "Scroll the turn up"),
    _key("w", "world", "world", "Show or hide the world", "World"),
    _key("r", "record", "record", "Raw record"),
    _key("a", "artifacts", "artifacts", "Artifacts"),
    _key("e", "note", "note", "Write or edit a note"),
    _key("y", "export(False)", "copy", "Copy the turn as Markdown"),
    _key("Y", "export(True)", "save", "Save the turn as Markdown"),
]
