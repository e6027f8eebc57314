"""The world at a turn, from where its speaker stands."""

from collections.abc import Sequence

from hakotui.runs.borrowing import no_world_text
from hakotui.runs.run import Row, Run
from hakotui.runs.world_history import world_at
from hakotui.tui.widgets.styled_text import Hanging, Paragraph, fit, styled


def world_paragraphs(run: Run, row: Row) -> list[Paragraph]:
    found = world_at(run, row)
    if found is None:
        return [styled(no_world_text(run), "dim")]
    world = found.after
    room, came_from = world.room_of(row.speaker), found.before.room_of(row.speaker)
    moved = f" (from {came_from})" if came_from != room else ""
    borrowed = world.borrowed_from and f"borrowed from {world.borrowed_from}"
    lines: list[Paragraph] = [styled(doubt, "warn") for doubt in (borrowed, found.doubt) if doubt]
    lines += [
        Hanging(fit(styled("Room", "dim"), 8), [(room or "unknown", "bold"), (moved, "dim")]),
        _listing("Here", world.objects_in(room or "")),
        _listing("Exits", world.exits(room or "") or ()),
        _listing("Holding", world.holding(row.speaker or "")),
    ]
    for who in world.characters:
        if who != row.speaker:
            held = ", ".join(world.holding(who))
            about = f"in {world.room_of(who)}" + (f", holding {held}" if held else "")
            lines.append(Hanging(fit(styled(who, "dim"), 8), about))
    elsewhere = [other for other in world.rooms if other != room]
    lines += ["", styled("Elsewhere", "dim")] if elsewhere else []
    lines += [
        [(f"{other}: ", "bold"), (", ".join(world.objects_in(other)) or "nothing", "dim")]
        for other in elsewhere[:50]
    ]
    return lines


def _listing(label: str, names: Sequence[str]) -> Hanging:
    separator = "\n" if len(names) <= 8 else ", "  # a name is easier to find unbroken
    return Hanging(fit(styled(label, "dim"), 8), separator.join(names) or styled("none", "dim"))
