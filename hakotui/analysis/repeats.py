"""The one finding that takes several runs: a run that only repeats an earlier one."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from copy import copy
from weakref import WeakKeyDictionary

from hakotui.analysis.assessment import Assessment, started_at
from hakotui.analysis.findings import Finding
from hakotui.base.messages import msg, sentences

REPEATS_EARLIER_RUN = "repeats_earlier_run"
_session_keys: WeakKeyDictionary[Assessment, frozenset[Hashable]] = WeakKeyDictionary()
_marked: WeakKeyDictionary[Assessment, Assessment] = WeakKeyDictionary()


def mark_repeats(assessments: Sequence[Assessment]) -> list[Assessment]:
    """The assessments in the same order, each repeat replaced by a copy with the finding.

    A run repeats the earliest run that holds every one of its sessions. The same input gives
    the same objects, so the monitor can tell that nothing changed.
    """
    result = {each: each for each in assessments}
    holders: defaultdict[Hashable, list[Assessment]] = defaultdict(list)
    for each in sorted(result, key=lambda one: (started_at(one.run), one.run.name)):
        keys = _keys_of(each)
        candidates = holders.get(next(iter(keys), None), ())
        if earlier := next((other for other in candidates if keys <= _keys_of(other)), None):
            result[each] = _with_finding(each, _finding(each, earlier))
        else:
            for key in keys:
                holders[key].append(each)
    return [result[each] for each in assessments]


def _keys_of(assessment: Assessment) -> frozenset[Hashable]:
    """Empty for a run that is still growing, or that logged no text for some session."""
    if assessment not in _session_keys:
        is_growing = assessment.state in ("waiting", "live")
        sessions = () if is_growing else assessment.scopes.sessions.by_session.values()
        keys = frozenset(each.repeat_key and (each.repeat_key, each.answers) for each in sessions)
        _session_keys[assessment] = frozenset() if None in keys else keys
    return _session_keys[assessment]


def _finding(repeat: Assessment, earlier: Assessment) -> Finding:
    sessions = repeat.scopes.sessions.by_session.values()
    message = [
        msg(
            "Every session repeats one of {run} turn for turn, so this run adds no evidence to it.",
            run=earlier.run.name,
        )
    ]
    if any(counts.previews for counts in sessions):
        message.append(msg("The text was compared on 50-character previews."))
    return Finding(
        len(sessions),
        sentences(message),
        details=(msg("repeats {run}", run=earlier.run.name),),
        mend=msg("Use other seeds or scenarios for a second opinion."),
        code=REPEATS_EARLIER_RUN,
    )


def _with_finding(assessment: Assessment, finding: Finding) -> Assessment:
    marked = _marked.get(assessment)
    if marked is None or marked.findings[-1] != finding:
        marked = _marked[assessment] = copy(assessment)
        others = [each for each in assessment.findings if each.code != REPEATS_EARLIER_RUN]
        marked.findings = [*others, finding]
    return marked
