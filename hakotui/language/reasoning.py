"""Telling a model's tagged reasoning from a reply that only mentions such a tag."""

import re
from collections.abc import Iterator

_TAG = re.compile(r"<(/?)(think|thinking|thought|reasoning)>|\[(/?)(THINK)\]", re.IGNORECASE)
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
_BLANK = re.compile(r"\s*+")
_LOOK_BACK = 40


def without_reasoning(text: str) -> str:
    # Past the last closing tag, each opening one would be searched to the end in vain.
    before, closing, after = text.rpartition("</details>")
    text = _FOLDED.sub("", before + closing) + after
    kept, position = [], 0
    for start, end, _ in _blocks(text):
        kept.append(text[position:start])
        position = end
    return "".join([*kept, text[position:]]).strip()


def has_unopened_reasoning(text: str) -> bool:
    """Some chat templates open the block in the prompt, so the reply only closes it."""
    return any(not was_opened for _, _, was_opened in _blocks(text))


def _blocks(text: str) -> Iterator[tuple[int, int, bool]]:
    """Where each block of reasoning starts and ends, and whether a tag opened it."""
    if not _TAG.search(text):
        return
    outside_code = _CODE_BLOCK.sub(lambda block: "`" * len(block[0]), text)
    opened: re.Match[str] | None = None
    is_first = True
    for tag in _TAG.finditer(text):
        closes = bool(tag[1] or tag[3])
        if opened:
            if closes and _name(tag) == _name(opened) and text[tag.start() - 1] != "`":
                yield opened.start(), tag.end(), True
                opened = None
        elif outside_code[tag.start()] != "`" and not _is_mentioned(text, tag):
            if not closes:
                opened = tag
            elif is_first:
                yield 0, tag.end(), False
        is_first = False
    if opened:  # the reply is still streaming, or was cut
        yield opened.start(), len(text), True


def _name(tag: re.Match[str]) -> str:
    return (tag[2] or tag[4]).lower()


def _is_mentioned(text: str, tag: re.Match[str]) -> bool:
    if _BLANK.fullmatch(text, 0, tag.start()) and not (tag[1] or tag[3]):
        return False  # reasoning may begin with any word
    if _SENTENCE_GOES_ON.match(text, tag.end()):
        return True
    before = text[max(tag.start() - _LOOK_BACK, 0) : tag.start()]
    ends_its_line = text[tag.end() : tag.end() + 1] == "\n" and not before.endswith(
        (" ", "：", ":")
    )
    return not (_AT_A_BREAK.search(before) or ends_its_line)
