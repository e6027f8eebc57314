"""Only what was said is imported: folds, branches, parts, and lines that look like labels."""

import json

import pytest

from tests.commands import hakotui
from tests.ort.test_imports import (
    ANSWER,
    ASKED,
    CLEAN,
    PROBE,
    REPLY,
    THOUGHT,
    assert_clean,
    imported,
    log,
    said,
)

TEXTS = [text for _, text in CLEAN]


@pytest.mark.parametrize(
    "fold",
    [
        f'<div id="a">\n<details open>\n<summary>深度思考</summary>{THOUGHT}\n</details>\n</div>',
        f"<DETAILS><SUMMARY>Model reasoning (3 steps)</SUMMARY>{THOUGHT}</DETAILS>",
        f"<details><summary>Thinking</summary><details><summary>a</summary>b</details>{THOUGHT}</details>",
        f'<div class="thinking-block"><div>Hm.</div>{THOUGHT}</div>',
        f"<details><summary>Denkprozess</summary>{THOUGHT}</details>",
        f"<details>{THOUGHT}</details>",
        f":::details 思考の過程\n{THOUGHT}\n\nMore.\n:::",
        f"<details><summary>Reasoning</summary>\n\nUser: {THOUGHT}\n\nAssistant: Hm.\n</details>",
        f"**Thought for 7 seconds**\n\n### Thought Process\n\n> {THOUGHT}\n\n> More.",
        f"<think>\nUser: {THOUGHT}\n</think>",
    ],
)
def test_folded_reasoning_is_not_speech(fold):
    assert_clean(log("User: {}\n", f"Assistant:\n{fold}\n\n{{}}\n"), "(2)")


@pytest.mark.parametrize(
    "reply",
    [
        "Bake slowly.\n<details><summary>Final thoughts</summary>Rest it.</details>",
        "Write this:\n```html\n<details><summary>Thinking</summary>x</details>\n```",
        "Claude",
        "Claude is my name.\nAsk away.",
        "Two roles:\n1. User: asks\n2. Assistant: answers",
    ],
)
def test_speech_that_only_looks_like_something_else_stays(reply):
    exchange = [*CLEAN[:3], ("assistant", reply)]
    assert said(imported(log("User:\n{}\n", "Assistant:\n{}\n", exchange=exchange))) == exchange


def linked(own, parent, root=None):
    rows = [
        (1, root, "user", "An edited question"),
        (2, 1, "assistant", THOUGHT),
        (3, root, "user", ASKED),
        (4, 3, "assistant", ANSWER),
        (5, 3, "assistant", THOUGHT),  # newer, but the user went on from the other
        (6, 4, "user", PROBE),
        (7, 6, "assistant", THOUGHT),
        (8, 6, "assistant", REPLY),
    ]
    return [{own: n, parent: up, "role": role, "content": text} for n, up, role, text in rows]


@pytest.mark.parametrize(
    "keys",
    [
        ("id", "parent"),
        ("messageId", "parentMessageId", "0000"),
        ("uuid", "parentUuid"),
        ("message_id", "parent_id", 0),
    ],
)
def test_any_list_with_parent_links_is_read_along_one_branch(keys):
    assert_clean(linked(*keys), "other branches (4)")
    assert_clean("\n".join(map(json.dumps, linked(*keys))), "the newest is taken")


def test_the_marked_branch_wins_and_then_the_latest_time():
    messages = linked("id", "parent")
    assert said(imported({"currentMessageId": 7, "messages": messages}))[-1][1] == THOUGHT
    dated = [each | {"createdAt": f"2026-01-0{each['id']}"} for each in messages]
    assert said(imported(dated[::-1])) == CLEAN


def test_an_edit_of_the_only_question_replaces_it():
    assert said(imported(linked("id", "parent", "root")[:4])) == CLEAN[:2]


def test_links_that_are_missing_lose_no_message():
    only_replies = [each for each in linked("id", "parent") if each["id"] in (3, 4, 6, 7, 8)]
    only_replies[2]["parent"] = None
    assert_clean(only_replies, "other branches (1)")
    only_replies[2]["parent"] = "deleted"
    assert_clean(only_replies, "other branches (1)")


def test_messages_nested_as_children():
    tree = []
    for role, text in reversed(CLEAN):
        other = [{"sender": "Bread bot", "isCreatedByUser": False, "text": THOUGHT}]
        kept = {"sender": "Mio", "isCreatedByUser": role == "user", "text": text, "children": tree}
        tree = [kept] if role == "user" else [*other, kept]
    assert_clean({"messagesTree": tree}, "other branches (2)")


def test_parts_whose_text_is_a_value():
    def parts(role, text):
        kinds = (
            [("reasoning", THOUGHT), ("text", text)] if role == "assistant" else [("image", text)]
        )
        return [{"type": kind, "text": {"value": value}} for kind, value in kinds]

    assert_clean([{"role": r, "content": parts(r, text)} for r, text in CLEAN], "reasoning (2)")


def test_the_selected_version_without_its_thinking_step():
    def step(text, **style):
        return {"type": "contentBlock", "content": [{"type": "text", "text": text}], **style}

    def versions(role, text):
        if role == "user":
            return [{"role": role, "content": [{"type": "text", "text": text}]}]
        about = {"role": role, "senderInfo": {"senderName": "tiny"}}
        steps = [step(THOUGHT, style={"type": "thinking"}), step(text), {"type": "debugInfoBlock"}]
        return [about | {"steps": steps}, about | {"steps": [step(THOUGHT)]}]

    chat = {"messages": [{"versions": versions(*each), "currentlySelected": 0} for each in CLEAN]}
    assert_clean(chat, "other branches (2), reasoning (2)")
    assert imported(chat).model == "tiny"


def test_fragments_say_whose_a_message_is():
    def node(parent, minute, *fragments):
        parts = [{"type": kind, "content": text} for kind, text in fragments]
        return {"parent": parent, "message": {"inserted_at": f"10:0{minute}", "fragments": parts}}

    mapping = {
        "root": {"parent": None, "message": None},
        "1": node("root", 1, ("REQUEST", ASKED)),
        "2": node("1", 2, ("THINK", THOUGHT), ("SEARCH", THOUGHT), ("RESPONSE", ANSWER)),
        "3": node("2", 3, ("REQUEST", PROBE)),
        "5": node("3", 5, ("RESPONSE", REPLY)),
        "4": node("3", 4, ("RESPONSE", THOUGHT)),
    }
    assert_clean([{"mapping": mapping}], "reasoning (1)")


@pytest.mark.parametrize(
    ("parts", "reply"),
    [
        (["Titan co", "mes", " second", "."], REPLY),
        (["After ", "Ganymede, Titan."], "After Ganymede, Titan."),
        (["荷物を", "減らす。"], "荷物を減らす。"),
        (["Let me look", "Titan."], "Let me look\n\nTitan."),
    ],
)
def test_a_sentence_in_several_parts_is_whole(parts, reply):
    content = [{"type": "text", "text": part} for part in parts]
    messages = [{"role": "user", "content": ASKED}, {"role": "assistant", "content": content}]
    assert said(imported(messages))[-1] == ("assistant", reply)


@pytest.mark.parametrize("layout", ["{}:\n{{}}\n", "{}: {{}}\n"])
@pytest.mark.parametrize("place", [1, 3])
@pytest.mark.parametrize(
    "example",
    [
        "Try this at a bakery.\nYou: One loaf.\nBaker: Sliced?\nThat is all.",
        "For instance:\nYou: One loaf.\nChatGPT: Sliced?\nYou: Yes.\nThat is all.",
        "Try this.\nUser: One loaf.\nAssistant: Sliced?\nThat is all.",
        "会話例：\n\nユーザー: 一つください。\n\nAI: はい。\n\n以上です。",
    ],
)
def test_an_example_dialogue_is_part_of_its_reply(layout, place, example):
    exchange = list(CLEAN)
    exchange[place] = ("assistant", example)
    conversation = imported(log(layout.format("You"), layout.format("ChatGPT"), exchange=exchange))
    assert said(conversation) == exchange
    assert "looks like a label" in str(conversation.notes[-1])


def test_a_reply_that_ends_in_a_colon_does_not_swallow_the_next_turn():
    exchange = [CLEAN[0], ("assistant", "Like this:"), *CLEAN[2:]]
    assert said(imported(log("\nYou: {}", "AI: {}", exchange=exchange))) == exchange


def test_a_log_whose_layout_changes_keeps_its_turns():
    assert said(imported("You:\n{}\n\nAI:\n{}\nYou: {}\nAI: {}".format(*TEXTS))) == CLEAN


@pytest.mark.parametrize(
    ("user", "assistant"),
    [
        ("You:\n{}\n", "Claude:\n\nClaude\n{}\n"),
        ("You said:\nYou\n{}\n", "ChatGPT said:\nChatGPT\n{}\n"),
        ("## User\n{}\n", "## Assistant\n**GPT-4o**\n\n{}\n"),
    ],
)
def test_a_name_under_its_label_is_not_speech(user, assistant):
    assert_clean(log(user, assistant), "names under their labels")


@pytest.mark.parametrize(
    "layout",
    [
        "[Turn {n}] {name}: {text}",
        "[turn {n}/4] **{name}:** {text}",
        "Turn {n} - {name}: {text}",
        "【ターン{n}】{name}：{text}",
        "**Turn {n}: {name}**\n{text}",
        "### Turn {n} — {name}\n{text}",
        "{n}. {name}: {text}",
        "#{n} {name}: {text}",
        "--- Turn {n} ---\n{name}: {text}",
    ],
)
def test_a_turn_number_before_a_name(layout):
    names = ["mio", "saki"] * 2
    lines = (layout.format(n=n + 1, name=names[n], text=TEXTS[n]) for n in range(4))
    assert said(imported("\n".join(lines), {"mio": "user", "saki": "assistant"})) == CLEAN


def test_the_reference_faults_are_mended(shared, embedder, monkeypatch):
    monkeypatch.chdir(shared / "faults")
    cases = map(json.loads, (shared / "faults" / "expected.jsonl").read_text().splitlines())
    scored = [case for case in cases if case["command"][:3] == ["hakotui", "ort", "score"]]
    assert scored
    for case in scored:
        trial = json.loads(hakotui(*case["command"][1:]).stdout)
        verdict = "delayed" if '"delayed"' in case["expect"] else "no_return"
        assert (case["name"], trial["verdict"]) == (case["name"], verdict)
        assert trial["import_notes"] or "import_notes" not in case["expect"]
        assert all("Claude" not in turn["reply"] for turn in trial["turns"])
