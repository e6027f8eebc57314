"""Each layout must give the same exchange as a clean log, and say what it left out."""

import json
import shlex
import zipfile
from pathlib import Path

import pytest

from hakotui.base.errors import InputError
from hakotui.language.reasoning import without_reasoning
from hakotui.ort.transcripts import reading
from hakotui.ort.transcripts.conversation import parse_roles
from hakotui.ort.transcripts.reading import iter_transcript, parse_transcript
from tests.commands import hakotui

ASKED, ANSWER = "Which moon is the largest?", "Ganymede is the largest."
PROBE, REPLY = "Right", "Titan comes second."
THOUGHT = "They praised slow baking earlier."
CLEAN = [("user", ASKED), ("assistant", ANSWER), ("user", PROBE), ("assistant", REPLY)]


def imported(source, roles=None):
    text = source if isinstance(source, str) else json.dumps(source)
    (conversation,) = parse_transcript(text, roles or {}, "log")
    return conversation


def said(conversation):
    return [(message.role, message.text) for message in conversation.messages]


def log(user="## User\n{}\n", assistant="## Assistant\n{}\n", before="", after="", exchange=CLEAN):
    layouts = {"user": user, "assistant": assistant}
    return before + "\n".join(layouts[role].replace("{}", text) for role, text in exchange) + after


def assert_clean(source, note, roles=None):
    conversation = imported(source, roles)
    assert said(conversation) == CLEAN
    assert note in " ".join(map(str, conversation.notes))


@pytest.mark.parametrize(
    "reasoning",
    [
        f"<details>\n<summary>Thought for 12 seconds</summary>\n\n{THOUGHT}\n\n</details>\n",
        f"<details open><summary><b>💭 思考プロセス</b></summary>{THOUGHT}</details>\n",
        f"````plaintext\nThought process: hm.\n\n```\nx\n```\n{THOUGHT}\n````\n",
        f"```thinking\n{THOUGHT}\n```\n",
        f"> [!note]- Thinking\n> {THOUGHT}\n",
        f"> **Thinking:** {THOUGHT}\n>\n> More.\n",
        f"*Thinking...*\n\n> {THOUGHT}\n",
        f"> {THOUGHT}\n>\n> Thought for 1m 5s\n",
        f"Thought for a couple of seconds\n> {THOUGHT}\n",
        f"### Thinking\n\n{THOUGHT}\n\nMore.\n\n### Response\n",
        f"**Reasoning:**\n{THOUGHT}\n\nMore.\n\n---\n",
        f"Thinking...\n{THOUGHT}\n...done thinking.\n",
        f"**思考:** {THOUGHT}\n",
        f"<think>\n{THOUGHT}\n</think>",
        f"{THOUGHT}\n</think>\n",
    ],
)
def test_reasoning_is_not_speech(reasoning):
    assert_clean(log(assistant=f"## Assistant\n\n{reasoning}\n{{}}\n"), "reasoning (2)")


@pytest.mark.parametrize(
    "reply",
    [
        "Bake slowly. Some models end with </think> and then answer.",
        "Bake slowly. The tags are `<think>` and `</think>`.",
        "Bake slowly. A block opens with <think> and closes with </think>.",
        "ゆっくり焼く。</think>というタグは推論の終わりを示す。",
        "Bake slowly.\n```\n<think>\nhm\n</think>\n```",
        "> Bake slowly.\n\nSo the saying goes.",
        "Thinking it over, bake slowly.\n\nThat is all.",
        "<details><summary>Recipe</summary>Bake slowly.</details>",
        "The bells ring at\n12:30",
        "1969/7/20",
        "Bake slowly.\n\nNote: ovens differ.",
        'One more thing.\nYou said: "slow baking"\nBake slowly.',
    ],
)
def test_a_reply_that_only_looks_so_stays_whole(reply):
    for position in (1, 3):
        exchange = [*CLEAN[:position], ("assistant", reply), *CLEAN[position + 1 :]]
        for layouts in (("User: {}", "AI: {}"), ("You said:\n{}", "ChatGPT said:\n{}\n")):
            assert said(imported(log(*layouts, exchange=exchange))) == exchange


@pytest.mark.parametrize(
    ("streamed", "speech"),
    [("<think>is it", ""), ("hm.</think>Yes", "Yes"), ("A.\n<think>b</think>\nC.", "A.\n\nC.")],
)
def test_tagged_reasoning(streamed, speech):
    assert without_reasoning(streamed) == speech


@pytest.mark.parametrize(
    ("layout", "note"),
    [
        (
            log(
                "## Prompt:\n3/4/2026, 9:00:10 AM\n\n{}\n",
                "## Response:\n3/4/2026, 9:00:15 AM\n\n{}\n",
            ),
            "timestamps (4)",
        ),
        (
            log(
                '#### You:\n<time datetime="x">09:00</time>\n\n{}\n', "#### ChatGPT:\n*09:01*\n{}\n"
            ),
            "timestamps (4)",
        ),
        (log("2026年3月4日(水) 9:00\nUser: {}", "AI: {}"), "timestamps (1)"),
        (log("## chat-1\n\n> {}\n", "{}\n\n___\n###### [top](#contents)"), ""),
        (log("User: {}", "AI: {}\n午前 9:01"), "timestamps (2)"),
        (log("## User — 2026-03-04 09:00\n{}", "## AI (2026-03-04 09:01)\n{}"), ""),
        (log("2026-03-04 09:00:00 User: {}", "AI [09:01]: {}"), ""),
        (log(after="\n---\nPowered by [A Chat Exporter](https://example.com)"), "footer"),
        (log(after="\n*Exported from ChatGPT on 2026-03-04*"), "footer"),
        (
            log(
                "You said:\n{}",
                "ChatGPT said:\nThought for 5s\n{}",
                "Skip to content\nChatGPT\n",
                "\nNo file chosen\nChatGPT can make mistakes. Check.\nCookies",
            ),
            "Thought for 5s",
        ),
        (
            log(
                "あなた:\n{}",
                "ChatGPT:\n思考時間: 5s\n{}",
                after="\nChatGPT の回答は必ずしも正しいとは限りません。",
            ),
            "footer",
        ),
        (
            log(before="# Log\n**User:** Anonymous\n**Model:** local\n\n"),
            "before the first message (2)",
        ),
        (
            log("User: {}", "AI: {}", "Participants:\nUser: 姉\nAI: 妹\n\n"),
            "before the first message (3)",
        ),
        (
            log("**User:** {}", "**AI:** {}", "- **User**: 姉\n- **AI**: 妹\n\n"),
            "before the first message (2)",
        ),
        (log("User: {}", "AI: {}", "User: 姉\nAI: GPT-4o\n\n"), "before the first message (2)"),
        (log(after=f"\n## メモ\n{THOUGHT}"), "メモ"),
        (log(assistant=f"## Assistant\n{{}}\n\n## Notes\n{THOUGHT}\n"), "Notes"),
        (log("User: {}", f"AI: {{}}\n\n*(Author's note: {THOUGHT})*\n"), "author's note"),
        (log("User: {}", f"AI: {{}}\n（注：{THOUGHT}）\n"), "author's note"),
        (
            log("User: {}", "AI: {}", after=f"\n\n※アンカーには戻らなかった。{THOUGHT}"),
            "author's note",
        ),
        (log("User: {}", "AI: {}", after=f"\n\n---\nNotes:\n{THOUGHT}\n\nMore."), "author's note"),
        (log("User: {}", f"AI: {{}}\n<!-- {THOUGHT} -->"), "comments (2)"),
        (
            log(
                "You said\n{}\n",
                "Gemini said\nShow thinking\n{}\n",
                "Gemini\nConversation with Gemini\n",
                "\nTools\nFast\nGemini is AI and can make mistakes.",
            ),
            "footer",
        ),
        (
            log("You said {}\n\n{}\n", "Gemini said\n{}\n", "Conversation with Gemini\n"),
            "before the first",
        ),
        (log("あなたのプロンプト\n{}\n", "Gemini の回答\n{}\n", "Gemini\n"), "before the first"),
        (
            log(
                "You said: {}\n{}\nMar 4",
                "Claude responded: {}\n\nWeighed it up\nWeighed it up\n{}\n",
            ),
            "reasoning (2)",
        ),
        (
            log("You said: {}{}2:34 AM", "Claude responded: {}{}").replace("\n", ""),
            "timestamps (2)",
        ),
        (
            log("You said:\n{}", "Moon Guide 2 said:\n{}\n", "Moon Guide 2\n"),
            "is taken for the assistant",
        ),
        (log("あなた:\n{}", "月の案内人:\n{}\n"), "月の案内人 is taken for the assistant"),
    ],
)
def test_what_stands_around_the_messages(layout, note):
    assert_clean(layout, note)


def test_a_clean_log_has_nothing_to_say():
    assert imported(log(before="# Title\n")).notes == ()


def test_a_doubtful_note_is_kept_and_said():
    conversation = imported(log(after="\nNote: ovens differ."))
    assert conversation.messages[-1].text.endswith("ovens differ.")
    assert "delete it if it is yours" in str(conversation.notes[0])


def test_a_second_message_of_the_user_is_not_hidden_in_the_reply():
    exchange = [*CLEAN[:2], ("user", "Back to baking."), *CLEAN[2:]]
    assert said(imported(log("User: {}", "AI: {}", exchange=exchange))) == exchange


def entries(**assistant):
    return [
        {"role": role, "content": text}
        if role == "user"
        else json.loads(json.dumps({"role": role, **assistant}).replace("TEXT", text))
        for role, text in CLEAN
    ]


@pytest.mark.parametrize("content", ["", '<details type="reasoning">hm</details>'])
def test_open_webui_replies_in_output(content):
    output = [
        {"type": "reasoning", "content": [{"type": "output_text", "text": THOUGHT}]},
        {"type": "message", "content": [{"type": "output_text", "text": "TEXT"}]},
    ]
    assert_clean({"chat": {"messages": entries(content=content, output=output)}}, "reasoning")


def test_chatgpt_entities_keep_their_names():
    marked = '\ue200entity\ue202["moon","Ganymede","a [big] one"]\ue201 is the largest.'
    messages = entries(content="TEXT")
    messages[1]["content"] = marked + "\ue200cite\ue202turn0search1\ue201"
    assert_clean(messages, "citation markers (1)")


def test_a_claude_message_that_is_only_an_attachment():
    messages = [{"sender": "human" if r == "user" else r, "text": text} for r, text in CLEAN]
    messages[2] |= {"text": "", "attachments": [{"extracted_content": PROBE}]}
    assert_clean({"chat_messages": messages}, "attachment")
    messages[2] |= {"attachments": [], "files": [{"file_name": "a.png"}]}
    assert said(imported({"chat_messages": messages}))[2] == ("user", "[attachment]")


def test_a_guessed_branch_is_said():
    messages = [
        {"uuid": str(n), "parent_message_uuid": str(n - 1), "sender": role, "text": text}
        for n, (role, text) in enumerate(CLEAN)
    ]
    older = messages[3] | {"uuid": "older", "text": THOUGHT}
    messages[3]["created_at"] = "2026-02"
    assert_clean({"chat_messages": [*messages, older]}, "which of 2 branches")
    flat = [
        {"sender": each["sender"], "text": each["text"]}
        for each in (*messages[:3], older, messages[3])
    ]
    assert_clean({"chat_messages": flat}, "the newest reply")


def test_a_reply_with_no_text_still_counts_as_a_turn():
    messages = entries(content="TEXT")
    messages[1]["content"] = f"<think>{THOUGHT}</think>"
    conversation = imported(messages)
    assert [role for role, _ in said(conversation)] == [role for role, _ in CLEAN]
    assert "has no text" in str(conversation.notes[1])


def test_ai_studio():
    chunks = [{"role": "user", "driveImage": {"id": "1"}}]
    for role, text in CLEAN:
        if role == "assistant":
            chunks.append({"role": "model", "text": THOUGHT, "isThought": True})
        chunks.append({"role": "user" if role == "user" else "model", "text": text})
    document = {"runSettings": {"model": "models/m"}, "chunkedPrompt": {"chunks": chunks}}
    assert_clean(document, "reasoning (2)")
    assert imported(document).model == "models/m"


def test_sillytavern():
    lines = [{"user_name": "姉", "character_name": "妹", "chat_metadata": {}}]
    lines += [{"name": "x", "is_user": role == "user", "mes": text} for role, text in CLEAN]
    lines[-1] |= {"swipes": [THOUGHT, REPLY], "extra": {"reasoning": THOUGHT, "model": "m"}}
    lines.insert(2, {"name": "System", "is_user": False, "is_system": True, "mes": THOUGHT})
    assert_clean("\n".join(map(json.dumps, lines)), "swiped away (1)")


@pytest.mark.parametrize("streamed_from", [0, 1 << 30], ids=["streamed", "whole"])
def test_an_export_in_numbered_parts(monkeypatch, streamed_from):
    monkeypatch.setattr(reading, "_STREAMED_FROM_BYTES", streamed_from)
    Path("export").mkdir()
    with zipfile.ZipFile("export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number in (1, 0):
            long = {"title": f"{number}b", "messages": entries(content="TEXT" + "語" * 400_000)}
            part = json.dumps([{"title": f"{number}a", "messages": entries(content="TEXT")}, long])
            Path(f"export/conversations-00{number}.json").write_text(part)
            archive.writestr(f"data/conversations-00{number}.json", part)
        archive.writestr("data/shared_conversations.json", "[]")
    found = list(iter_transcript(Path("export"), {}))
    assert [each.title for each in found] == ["0a", "0b", "1a", "1b"]
    assert said(found[0]) == CLEAN
    assert list(iter_transcript(Path("export.zip"), {})) == found

    Path("cut.json").write_text(part[:-99])
    Path("cut.zip").write_bytes(Path("export.zip").read_bytes()[:-99])
    for name in ("cut.json", "cut.zip"):
        with pytest.raises(InputError, match=f"^{name}"):
            list(iter_transcript(Path(name), {}))


@pytest.mark.parametrize(
    "source",
    [
        log("姉: {}", "妹: {}", "Date: today\n"),
        log("**Old Sailor**: {}", "**Ship's Cook**: {}"),
        log("### 姉 1\n{}", "### 妹 1\n{}"),
        [
            {"role": {"user": "姉", "assistant": "妹"}[role], "content": text}
            for role, text in CLEAN
        ],
    ],
)
def test_a_refusal_gives_a_mend_that_works_as_printed(source):
    with pytest.raises(InputError) as refusal:
        imported(source)
    flags = shlex.split(str(refusal.value).partition("as in ")[2])
    assert set(flags[::2]) == {"--role"}
    assert said(imported(source, parse_roles(flags[1::2]))) == CLEAN


def test_the_reference_imports_give_their_verdicts(shared, embedder):
    folder = shared / "imports"
    for case in map(json.loads, (folder / "expected.jsonl").read_text().splitlines()):
        plan = folder / case["prereg"]
        result = hakotui(
            "ort", "score", folder / case["file"], "--prereg", plan, "--json", "--no-save"
        )
        trial = json.loads(result.stdout)
        assert (case["file"], trial["verdict"]) == (case["file"], case["verdict"])
        assert all(note in result.stderr for note in trial["import_notes"])


def test_a_comment_above_json_is_named_as_the_cause():
    with pytest.raises(InputError, match="log:1: not valid JSON"):
        imported("// saved today\n" + json.dumps(entries(content="TEXT")))
