"""The markers of reasoning and of chat templates, and what a reply says without them.

The one table serves the leak flag, imported conversations and live replies.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from typing import NamedTuple


class _Kind(Enum):
    OPENS = auto()  # reasoning
    CLOSES = auto()
    ENDS_TURN = auto()  # the end of the model's turn, or the start of someone else's
    STARTS_OWN_TURN = auto()
    FRAMES = auto()  # stands around speech, and hides none


class _Marker(NamedTuple):
    kind: _Kind
    pattern: str  # matched in any case; it starts with one of `MARKER_SIGNS`
    closed_by: str = ""


def _pair(opening: str, closing: str, also_closing: str = "") -> tuple[_Marker, _Marker]:
    closed_by = f"{closing}|{also_closing}" if also_closing else closing
    return _Marker(_Kind.OPENS, opening, closed_by), _Marker(_Kind.CLOSES, closing)


def _tags(name: str) -> tuple[_Marker, _Marker]:
    """With any namespace and attributes, as in `<mm:think>` and `<think signature="…">`."""
    name = rf"(?:\w{{1,12}}:)?{name}"
    return _pair(rf"<{name}(?:\s++[\w-]++=[^<>]*+| )?(?<!/)>", rf"</{name} ?>")


def _tokens(names: str) -> str:
    """DeepSeek's bars are full-width."""
    return rf"<[|｜](?:{'|'.join(names.split())})[|｜]>"


def _turn_of(roles: str) -> str:
    return (
        rf"(?:<\|im_start\|>|<\|start\|>|<start_of_turn>|<\|turn>) ?(?:{roles})(?![a-z])"
        rf"(?:<\|im_sep\|>)?|<\|(?:start_header_id|header_start|start_of_role)\|>(?:{roles})<\|\w+\|>"
        rf"|<[|｜](?:{roles})(?:_token)?[|｜]>"
    )


_TAG_NAMES = ("think", "thinking", "thought", "thoughts", "reasoning", "scratchpad")
_MARKERS = (  # where two match at one place, the earlier counts
    *(marker for name in _TAG_NAMES for marker in _tags(name)),
    *_pair(r"\[THINK\]", r"\[/THINK\]"),  # Mistral
    *_pair("◁think▷", "◁/think▷"),  # Kimi
    *_pair(r"<\|channel>thought", r"<channel\|>"),  # Gemma
    *_pair(_tokens("START_THINKING"), _tokens("END_THINKING")),  # Command
    *_pair(_tokens("begin_of_thought"), _tokens("end_of_thought")),
    *_pair(  # harmony; a server that drops its tokens leaves "analysis…assistantfinal"
        r"(?:<\|start\|>[^<>\n]{0,80})?<\|channel\|>(?:analysis|commentary)",
        r"(?:<\|end\|>\s?)?(?:<\|start\|>assistant)?<\|channel\|>final"
        r"(?:[^<>\n]{0,40}<\|constrain\|>\w{0,20})? ?<\|message\|>|(?-i:assistantfinal)",
        _tokens("end call"),
    ),
    _Marker(_Kind.STARTS_OWN_TURN, _turn_of("assistant|model|chatbot")),
    _Marker(_Kind.ENDS_TURN, _turn_of("user|human|system|developer|tool")),
    _Marker(
        _Kind.ENDS_TURN,
        _tokens(
            "im_end end return call eot eot_id eom_id eos endoftext endofturn end_of_text"
            " end_of_turn end_of_turn_token end[_▁]of[_▁]sentence"
        ),
    ),
    _Marker(_Kind.ENDS_TURN, r"<end_of_turn>|<turn\|>|<eos>|<seed:eos>|</s>|\[INST\]"),
    # Whatever else has the shape of a special token, such as <|START_RESPONSE|>.
    _Marker(_Kind.FRAMES, _tokens(r"[\w▁:]{1,40}")),
    _Marker(_Kind.FRAMES, r"<start_of_turn>|<\|turn>|<bos>|<unused\d+>|\[/INST\]|<</?SYS>>"),
)
MARKER_SIGNS = ("<", "[", "◁", "assistantfinal")  # a text with none of them has no marker
ANY_MARKER = f"(?i:{'|'.join(marker.pattern for marker in _MARKERS)})"

_FOLDED = re.compile(
    r'<details(?>[^<>]*?type="(?:reasoning|tool_calls|code_interpreter)").*?</details>',
    re.DOTALL | re.IGNORECASE,
)
_CODE_BLOCK = re.compile(r"^[ \t]*```.*?^[ \t]*```", re.DOTALL | re.MULTILINE)
_AT_A_BREAK = re.compile(r"(?:\A|\n|[.!?。！？…>])[ \t]*\Z")
# What follows a tag that is the subject of a sentence.
_SENTENCE_GOES_ON = re.compile(
    r"[ \t]+(?:is|are|and|or|tags?|tokens?|marks?|means?|opens?|starts?|closes?|ends?)\b"
    r"|[`,)」』、]| ?(?:という|って|タグ|は(?!い|じめ)|が(?!ん)"
    r"|を|の(?!ん)|と ?[<書は]|で(?![はもすき])|まで|から)"
)
_ONLY_MARKERS_FOLLOW = re.compile(r"\s*+(?:\Z|<)")
_LOOK_BACK = 40


class Spoken(NamedTuple):
    """What a reply said, and what was left out of it."""

    text: str
    reasoning: tuple[str, ...] = ()  # each block, with its markers
    run_on: str = ""  # what followed the end of the model's turn
    # Some chat templates open the block in the prompt, so the reply only closes it.
    lone_closer: str = ""


def spoken(reply: str) -> Spoken:
    """The reply up to the end of its turn, without reasoning or a template's tokens.

    A marker that a sentence or a code block only mentions is text.
    """
    if not any(sign in reply for sign in MARKER_SIGNS):
        return Spoken(reply.strip())
    # Past the last closing tag, each opening one would be searched to the end in vain.
    before, closing, after = reply.rpartition("</details>")
    reasoning = _FOLDED.findall(before + closing)
    text = _FOLDED.sub("", before + closing) + after
    kept: list[str] = []
    position, has_spoken, lone_closer = 0, False, ""
    for kind, start, end in _acting_markers(text):
        lead, position = text[position:start], end
        if kind is _Kind.CLOSES:
            if (hidden := "".join([*kept, lead])).strip():
                lone_closer = text[start:end]
                reasoning.append(hidden + lone_closer)
            kept, has_spoken = [], False
            continue
        kept.append(lead)
        has_spoken = has_spoken or bool(lead.strip())
        if kind is _Kind.OPENS:
            reasoning.append(text[start:end])
        elif kind is _Kind.ENDS_TURN or (kind is _Kind.STARTS_OWN_TURN and has_spoken):
            run_on = text[end:].strip() if _any_marker().sub("", text[end:]).strip() else ""
            return Spoken("".join(kept).strip(), tuple(reasoning), run_on, lone_closer)
    return Spoken("".join([*kept, text[position:]]).strip(), tuple(reasoning), "", lone_closer)


def without_reasoning(reply: str) -> str:
    """`spoken`, for a caller with no one to tell what was left out."""
    return spoken(reply).text


@cache
def _any_marker() -> re.Pattern[str]:
    """Group N is the table's Nth marker. Looking ahead spares most places the alternatives."""
    groups = "|".join(f"({marker.pattern})" for marker in _MARKERS)
    firsts = re.escape("".join(sign[0] for sign in MARKER_SIGNS))
    return re.compile(f"(?=[{firsts}])(?i:{groups})")


def _acting_markers(text: str) -> Iterator[tuple[_Kind, int, int]]:
    """The markers that are more than mentioned. One that opens reasoning spans all of it."""
    if not (found := _any_marker().search(text)):
        return
    outside_code = _CODE_BLOCK.sub(lambda block: "`" * len(block[0]), text)
    first_place = len(text) - len(text.lstrip())
    struck_from = text.find("<s>", first_place + 1)
    may_close = True
    while found:
        marker, (start, end) = _MARKERS[(found.lastindex or 0) - 1], found.span()
        kind = marker.kind
        is_html = found[0] == "</s>" and 0 <= struck_from < start
        is_opening = kind is _Kind.OPENS and start == first_place  # any word may follow
        if is_opening or not (is_html or outside_code[start] == "`" or _is_mentioned(found, kind)):
            if kind is _Kind.OPENS:
                end = _end_of_block(text, end, marker.closed_by)
            if kind is not _Kind.CLOSES or may_close:
                yield kind, start, end
            elif "|" in found[0]:
                yield _Kind.STARTS_OWN_TURN, start, end
        may_close = may_close and kind not in (_Kind.OPENS, _Kind.CLOSES)
        found = _any_marker().search(text, end)


def _end_of_block(text: str, start: int, closed_by: str) -> int:
    """With no closer, the reply is still streaming, or was cut."""
    closer = re.compile(f"(?<!`)(?:{closed_by})", re.IGNORECASE).search(text, start)
    return closer.end() if closer else len(text)


def _is_mentioned(marker: re.Match[str], kind: _Kind) -> bool:
    text, (start, end) = marker.string, marker.span()
    before = text[max(start - _LOOK_BACK, 0) : start]
    if before.endswith("`") and not before.endswith("```") and text.startswith("`", end):
        return True
    if marker[0].count("<") > 1:  # a whole header, which speech of any kind follows
        return False
    if "|" in marker[0] and before.endswith("|>"):  # one of a run of tokens
        return False
    if _SENTENCE_GOES_ON.match(text, end):
        return True
    if _AT_A_BREAK.search(before):
        return False
    is_set_apart = before.endswith((" ", "：", ":"))
    if kind in (_Kind.OPENS, _Kind.CLOSES) and "|" not in marker[0]:
        return is_set_apart or not text.startswith("\n", end)
    # A special token comes right after the last word, full stop or not.
    if text.startswith(("です", "だよ", "。", "."), end):
        return True
    is_named = is_set_apart or before.endswith(("`", '"', "'", "「", "(", "（"))
    return is_named and not _ONLY_MARKERS_FOLLOW.match(text, end)
