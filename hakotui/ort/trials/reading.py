"""From a trial's stored lines to its state. A trial that has lost a line is refused."""

from pathlib import Path

from hakotui.errors import InputError
from hakotui.files.storage import DamagedLine, read_records
from hakotui.ort.trials import events
from hakotui.ort.trials.trial import Trial

_MEND = "restore the file from a backup"


def read_trial(path: Path) -> tuple[Trial, int]:
    """The trial in an `events.jsonl`, and its number of events. Damage is an `InputError`.

    Version 0.1 left a line that a crash had cut in place, and wrote the step again after it.
    Such a line is passed over, with a caveat, if the next event shows that no step is missing.
    """
    trial, count = Trial(path.parent.name), 0
    cut: list[DamagedLine] = []
    for fields in read_records(path, events.FORMAT, cut.append):
        count += 1
        try:
            event = events.parse_event(fields)
            if cut and not (all(each.was_cut for each in cut) and _fits(trial, event)):
                break
            trial.cut_lines += len(cut)
            cut.clear()
            if _follows_a_gap(trial, event):
                problem = f"an event before this one is missing; {_MEND}"
                raise InputError(problem, path, count + trial.cut_lines)
            trial.apply(event)
        except (IndexError, ValueError):
            raise InputError(f"damaged event; {_MEND}", path, count + trial.cut_lines) from None
    if cut:
        raise InputError(f"damaged, so the trial has no verdict; {_MEND}", path, cut[0].line)
    return trial, count


def _follows_a_gap(trial: Trial, event: events.Event) -> bool:
    """Checked from the preregistration on, where a missing message could change the verdict."""
    if isinstance(event, events.Scored | events.Confirmed):
        return not _fits(trial, event)
    if not isinstance(event, events.Said) or trial.prereg is None:
        return False
    if not trial.post_hoc:
        return not _fits(trial, event)
    if not trial.exchange:
        return event.message.kind != "offtopic"
    # A log may hold two messages of the user's in a row, but its import joins two such replies.
    last, message = trial.exchange[-1], event.message
    return last.role == message.role == "assistant" and last.number == message.number


def _fits(trial: Trial, event: events.Event) -> bool:
    """Whether the trial could take this step next."""
    if not trial.started:
        return False
    match event:
        case events.Said(message=message):
            if message.kind == "offtopic":  # a fork's history may end with the user's message
                return trial.drawn is not None and not (trial.exchange or trial.post_hoc)
            return trial.awaits_reply == (message.role == "assistant") and not trial.post_hoc
        case events.Preregistered():
            return trial.stage == "prereg"
        case events.Drawn():
            return trial.stage == "offtopic" and not trial.exchange
        case events.ModelNamed():
            return trial.stage == "prereg" or bool(trial.scores)
        case events.Interrupted():
            return trial.awaits_reply
        case events.Scored():
            return trial.is_finished and len(event.turns) == len(trial.replies)
        case events.Confirmed():
            return trial.judgement.verdict is not None
        case events.AnchorFixed():
            return trial.post_hoc or bool(trial.messages and not trial.awaits_reply)
        case events.TakenBack() | events.Abandoned():
            return trial.is_under_way
    return False
