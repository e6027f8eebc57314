"""The keys of every view of turns. The footer, the help and the palette are made from these."""

from textual.binding import Binding


def turn_key(keys: str, action: str, name: str, meaning: str, footer: str = "") -> Binding:
    """A binding with the id `turns.NAME`. With `footer`, the key bar shows it under that word."""
    return Binding(
        keys, action, footer or meaning, show=bool(footer), tooltip=meaning, id=f"turns.{name}"
    )


BINDINGS = [
    turn_key("n", "jump('issue', 1)", "next_issue", "Next issue", "Next"),
    turn_key("N", "jump('issue', -1)", "previous_issue", "Previous issue"),
    turn_key("u", "jump('GiveUp', 1)", "next_give_up", "Next GIVE_UP"),
    turn_key("U", "jump('GiveUp', -1)", "previous_give_up", "Previous GIVE_UP"),
    turn_key("b", "jump('FormatBreak', 1)", "next_break", "Next format break"),
    turn_key("B", "jump('FormatBreak', -1)", "previous_break", "Previous format break"),
    turn_key("d", "jump_to_flag(1)", "next_flag", "Next dialogue flag"),
    turn_key("D", "jump_to_flag(-1)", "previous_flag", "Previous dialogue flag"),
    turn_key("l,right", "step_session(1)", "next_session", "Next session"),
    turn_key("h,left", "step_session(-1)", "previous_session", "Previous session"),
    turn_key("i", "issues", "issues", "Show issues only", "Issues"),
    Binding("slash", "search", "Search", tooltip="Search the turns", id="search"),
    turn_key("f", "follow", "follow", "Follow the newest turn, or pause"),
    turn_key("p", "prompt", "prompt", "The exact prompt, and what the guidance added"),
    turn_key("r", "record", "record", "Raw record"),
    turn_key("a", "artifacts", "artifacts", "Artifacts"),
    turn_key("e", "note", "note", "Write or edit a note"),
    turn_key("y", "export(False)", "copy", "Copy the turn as Markdown"),
    turn_key("Y", "export(True)", "save", "Save the turn as Markdown"),
]
