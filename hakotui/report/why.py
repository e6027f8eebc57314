"""The account of a run's GM in words, as a document, and as JSON."""

from typing import Any, NamedTuple

from hakotui.base.messages import Words, listed, msg, plural, sentences
from hakotui.matcher.causes import Account, Cause, Group
from hakotui.report.blocks import Document, Heading, Prose, Table
from hakotui.report.styled_text import end_of

_NAMES_LISTED = 6
_WIDEST_NAME = 16
_MAX_LISTED_TURNS = 1000


class Wording(NamedTuple):
    title: Words
    change: Words  # short enough for a row at 80 columns
    meaning: Words


INFERRED = msg("This is inferred from the text of actions, and changes no verdict.")
_NOT_KNOWN = msg("not known")
WORDINGS = {
    Cause.LET_THROUGH: Wording(
        msg("let through"),
        msg("Have the GM check every object"),
        msg("The GM allowed an action on something absent or out of reach."),
    ),
    Cause.NOT_APPLIED: Wording(
        msg("not applied"),
        msg("Have the GM update the world"),
        msg("The GM allowed a GET, PUT or MOVE, and world_delta is empty."),
    ),
    Cause.GM_FAULT: Wording(
        msg("GM fault"),
        msg("Mend how the GM reads targets"),
        msg("The GM blocked something that was at hand, or no object at all."),
    ),
    Cause.IGNORED_GUIDANCE: Wording(
        msg("guidance ignored"),
        msg("Reword the guidance"),
        msg("After the GM's guidance, the model's retry was rightly blocked again."),
    ),
    Cause.TRAP: Wording(
        msg("trap worked"),
        msg("Change nothing"),
        msg("The GM blocked something that the scenario lacks on purpose."),
    ),
    Cause.SCENARIO_GAP: Wording(
        msg("scenario gap"),
        msg("Add it, or mark it intended"),
        msg("The room lacks it, and no note or mark says that this is on purpose."),
    ),
    Cause.NO_NOTES: Wording(
        msg("trap or gap"),
        msg("Give --scenarios DIR to tell"),
        msg("The scenario is a trap, and the run did not keep the notes that say for what."),
    ),
    Cause.NO_WORLD: Wording(
        _NOT_KNOWN,
        msg("No world: give --scenarios a folder with its file"),
        msg("Without the scenario's world, a block cannot be judged."),
    ),
    Cause.NOT_KEPT: Wording(
        _NOT_KNOWN,
        msg("Too little was logged: use hakotui record"),
        msg("The log does not say what was blocked, or holds only a preview of it."),
    ),
    Cause.OTHER_DENIAL: Wording(
        _NOT_KNOWN,
        msg("Not about a missing object"),
        msg("The block was for another reason, such as an object's state or who holds it."),
    ),
}


def headline(account: Account) -> Words:
    """How the GM did, in one sentence."""
    if account.lacks_world:
        return msg("The GM was not checked: the run kept no world.")
    counts = {"wrongly": account.wrongly_blocked, "through": len(account.let_through.rows)}
    if account.checked:
        return plural(
            "The GM blocked {count} turn rightly and {wrongly:,} wrongly, "
            "and let {through:,} through.",
            "The GM blocked {count:,} turns rightly and {wrongly:,} wrongly, "
            "and let {through:,} through.",
            account.rightly_blocked,
            **counts,
        )
    if not (account.rightly_blocked or account.wrongly_blocked):
        return msg("The GM was not checked: the log kept too little of the text.")
    return plural(
        "The GM blocked {count} turn rightly and {wrongly:,} wrongly; the rest is not known.",
        "The GM blocked {count:,} turns rightly and {wrongly:,} wrongly; the rest is not known.",
        account.rightly_blocked,
        wrongly=account.wrongly_blocked,
    )


def limits(account: Account) -> Words:
    """What the headline leaves out, and how far to trust it."""
    if account.lacks_world:
        return msg("Give --scenarios a folder with its scenarios, or run it under hakotui record.")
    if not (account.checked or account.rightly_blocked or account.wrongly_blocked):
        return msg("Add the run's turns_log.json, or run it again under hakotui record.")
    unjudged = plural(
        "{count} blocked turn could not be judged.",
        "{count:,} blocked turns could not be judged.",
        account.unjudged_blocks,
    )
    part = coverage(account)
    return sentences([part, unjudged if account.unjudged_blocks else None, INFERRED])


def coverage(account: Account) -> Words:
    """Empty unless only some of the turns could be checked."""
    if not 0 < account.checked < account.turns:
        return ""
    return msg(
        "Checked {checked:,} of {turns:,} turns.", checked=account.checked, turns=account.turns
    )


def blocked_title(account: Account) -> Words:
    count = sum(len(group.rows) for group in account.causes)
    return plural("{count} blocked turn, by cause", "{count:,} blocked turns, by cause", count)


def names_of(group: Group, most: int = _NAMES_LISTED) -> Words:
    """`豆 ×4, パン`, the most frequent first. A whole clause keeps its end, where its noun is."""
    names: list[Words] = []
    for name, count in group.names.most_common(most):
        short = "".join(part for part, _ in end_of(name, _WIDEST_NAME))
        names.append(f"{short} ×{count}" if count > 1 else short)
    return listed([*names, "…" if len(group.names) > most else None])


def why_document(account: Account, title: Words) -> Document:
    yield Heading(title)
    yield Prose(sentences([headline(account), limits(account)]))
    header = [msg("Turns"), msg("What to change"), msg("About")]
    yield Table([msg("Allowed"), *header], [_row(group) for group in account.allowed_faults])
    yield Table(
        [msg("Blocked, by cause"), header[0], "GIVE_UP", *header[1:]],
        [_row(g, "–" if g.give_ups is None else str(g.give_ups)) for g in account.causes],
    )


def _row(group: Group, *give_ups: str) -> list[Words]:
    wording = WORDINGS[group.cause]
    return [wording.title, str(len(group.rows)), *give_ups, wording.change, names_of(group)]


def why_json(account: Account) -> dict[str, Any]:
    is_judged = account.checked or account.rightly_blocked or account.wrongly_blocked
    return {
        "turns": account.turns,
        "checked": account.checked,
        "rightly_blocked": account.rightly_blocked if is_judged else None,
        "wrongly_blocked": account.wrongly_blocked if is_judged else None,
        "unjudged_blocks": account.unjudged_blocks,
        "let_through": _group_json(account.let_through) if account.checked else None,
        "not_applied": account.not_applied and _group_json(account.not_applied),
        "causes": [
            {"cause": group.cause.value, "known": group.cause.is_known, **_group_json(group)}
            for group in account.causes
        ],
    }


def _group_json(group: Group) -> dict[str, Any]:
    turns = sorted((row.session.id, row.number) for row in group.rows[:_MAX_LISTED_TURNS])
    return {
        "count": len(group.rows),
        "give_ups": group.give_ups,
        "change": WORDINGS[group.cause].change,
        "names": dict(group.names.most_common()),
        "turns": [{"session_id": session, "turn_number": number} for session, number in turns],
    }
