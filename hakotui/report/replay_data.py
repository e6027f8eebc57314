"""`hakotui replay` for programs: JSON, and JUnit XML that is red exactly when the exit code is."""

from typing import Any
from xml.etree.ElementTree import Element, SubElement

from hakotui.base.messages import Words, english, sentences
from hakotui.recording.runner import experiment_of
from hakotui.replay.replies import Part
from hakotui.replay.result import Change, Replay
from hakotui.replay.retries import Playing, Retries
from hakotui.replay.script import ScriptTurn
from hakotui.report.junit import add_case, junit_bytes, xml_line, xml_lines
from hakotui.report.replay import gaps, headline, remarks, value_text

_MOST_LINES = 200  # in a case of the JUnit report


def replay_json(replay: Replay) -> dict[str, Any]:
    return {
        "format": 1,
        "run": replay.script.run.name,
        "source": "recording" if replay.script.is_recording else "log",
        "steps": replay.steps,
        "changed": len(replay.changes),
        "not_sent": replay.not_sent,
        **{shift.value: len(changes) for shift, changes in replay.shifted.items()},
        "audit": replay.audit,
        "by_part": {part.value: replay.by_part[part] for part in Part},
        "changes": list(map(_change_json, replay.changes)),
        "retries": replay.retries and _retries_json(replay.retries),
        "problems": gaps(replay),
        "notes": remarks(replay),
    }


def _place_json(turn: ScriptTurn) -> dict[str, Any]:
    return {"session_id": turn.session.id, "turn_number": turn.number}


def _change_json(change: Change) -> dict[str, Any]:
    return {
        **_place_json(change.turn),
        "attempt": change.step.attempt,
        "verdict": change.shift,
        "parts": change.parts,
        "fields": change.fields,
    }


def _retries_json(retries: Retries) -> dict[str, Any]:
    def figures(side: str) -> dict[str, Any]:
        unknown = dict.fromkeys(("value", "numerator", "denominator", "interval"))
        return {name: unknown | getattr(each, side).as_json() for name, each in rates.items()}

    rates = retries.rates
    return {
        "seeds": retries.seeds,
        "before": figures("before"),
        "after": figures("after"),
        "paired": {name: each.difference.as_json() for name, each in rates.items()},
        "left_out": retries.left_out.total(),
        "turns": [
            {
                **_place_json(each.turn),
                "before": _playing_json(each.before),
                "after": list(map(_playing_json, each.after)),
            }
            for each in retries.played_out
        ],
    }


def _playing_json(playing: Playing) -> dict[str, Any]:
    logged = ("raw_output", "allowed", "suggest_retry", "retry_steps", "give_up")
    return {name: getattr(playing.turn, name) for name in (*logged, "silent_correction")}


def replay_junit(replay: Replay) -> bytes:
    """A case for each part of the GM, and one for whether everything was sent."""
    name = replay.script.run.name
    root = Element("testsuites", name="hakotui replay")
    suite, classname = SubElement(root, "testsuite", name=xml_line(name)), experiment_of(name)
    for part in Part:
        changes = [each for each in replay.changes if part in each.parts]
        tag = "failure" if changes else None if replay.steps else "skipped"
        lines = [line for each in changes[:_MOST_LINES] for line in _lines_of(each, part)]
        add_case(suite, classname or name, f"Replay: {part}", tag, headline(replay), lines)
    tag = None if replay.is_whole else "error"
    add_case(suite, classname or name, "Replay: all sent", tag, sentences(gaps(replay)), [])
    SubElement(suite, "system-out").text = xml_lines([headline(replay), *remarks(replay)])
    return junit_bytes(root)


def _lines_of(change: Change, part: Part) -> list[Words]:
    place = f"{change.turn.session.id} turn {change.turn.number} attempt {change.step.attempt}"
    return [
        f"{place}: {name} " + " -> ".join(english(value_text(v)) for v in change.fields[name])
        for name in change.fields_in(part)
    ]
