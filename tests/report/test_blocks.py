from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.cells import cell_len

from hakotui.base.messages import msg
from hakotui.report.blocks import (
    Bullets,
    Fields,
    Heading,
    IntervalBar,
    Prose,
    Quotation,
    Table,
    Verbatim,
)
from hakotui.report.markdown import as_markdown
from hakotui.report.plain import as_pane, as_text
from hakotui.report.styled_text import styled

DOCUMENT = [
    Heading(msg("Tea"), 1),
    Prose([*styled(msg("Passed."), "bold"), (" All is well.", "")], None),
    Table([msg("who"), msg("turns")], [["みお", "12"], ["x", "3"]], right_from=1),
    Table([msg("nothing")], []),
    Fields([(msg("Model"), "tiny"), (msg("Seed"), "1")]),
    Quotation("お茶にしよう", "みお"),
]
HOSTILE = "*a* [b](http://c) <d> | `e` \x1b[31m\n# f"


def test_a_document_as_terminal_text():
    assert as_text(DOCUMENT).splitlines() == [
        *("Tea", "Passed. All is well.", ""),
        *("who   turns", "みお     12", "x         3", ""),
        *("Model  tiny", "Seed   1", ""),
        "│ みお  お茶にしよう",
    ]


def test_a_list_stays_with_what_it_remarks_on():
    document = [Prose("a"), Bullets(["b"]), Table([""], [["c"]]), Bullets(["d"]), Prose("e")]
    assert as_text(document).split("\n\n") == ["a\n- b", "c\n- d", "e"]


def test_a_document_as_markdown():
    assert as_markdown(DOCUMENT).split("\n\n") == [
        "# Tea",
        "**Passed.** All is well.",
        "| who | turns |\n|---|--:|\n| みお | 12 |\n| x | 3 |",
        "- **Model**: tiny\n- **Seed**: 1",
        "> **みお**: お茶にしよう\n",
    ]


def test_a_pane_keeps_within_its_width():
    lines = ["".join(part for part, _ in line) for line in as_pane(DOCUMENT, 10)]
    assert max(cell_len(line.rstrip()) for line in lines) == 10
    assert "All is " in lines


def test_users_text_stays_text_in_every_block():
    document = [
        *(Heading(HOSTILE), Prose(HOSTILE), Bullets([HOSTILE]), Quotation(HOSTILE)),
        *(Table([HOSTILE], [[styled(HOSTILE, "code")]]), Verbatim(f"```\n{HOSTILE}")),
    ]
    html = MarkdownIt("commonmark").enable("table").render(as_markdown(document))
    assert not any(tag in html for tag in ("<em>", "<a ", "<d>", "<h1>"))
    assert (html.count("<td>"), html.count("<pre>")) == (1, 1)
    assert "\x1b" not in html + as_text(document)


def test_an_interval_touches_zero_only_if_it_includes_it():
    assert IntervalBar(0.5, (0.001, 1), 1, 9).drawn() == "    ┊├●─┤"
    assert IntervalBar(0.5, (-0.001, 2), 1, 9).drawn() == "    ┼─●─→"


PIECES = st.sampled_from(
    [*"*_`~$[]()<>#-+=!^|\\&:@.1 axあ", "&amp;", "1. ", "[x] ", "<b>", "http://a.co", "www.a.co"]
)
TEXTS = st.lists(PIECES, min_size=1, max_size=8).map("".join).map(str.strip).filter(bool)


def rendered(block):
    """Its kinds of token, and its text."""
    parser = MarkdownIt("gfm-like")
    parser.linkify.set({"fuzzy_link": False})
    tokens = [each for top in parser.parse(as_markdown([block])) for each in top.children or [top]]
    kinds = [each.type for each in tokens if each.type != "text"]
    return kinds, "".join(each.content for each in tokens if each.type == "text")


@given(TEXTS, TEXTS)
def test_any_text_renders_as_itself(one, other):
    for block in (
        lambda a, b: Heading(a + b),
        Prose,
        lambda a, b: Bullets([a, b]),
        lambda a, b: Quotation(a + b),
        lambda a, b: Table([a], [[b]]),
    ):
        assert rendered(block(one, other)) == (rendered(block("a", "b"))[0], one + other)


def test_only_what_could_be_syntax_is_escaped():
    plain = ["D tea #0", "< 10%", "> 80%", "= 0", "pass~", "[GIVE_UP] late", "a * b", "Q&A", "$5"]
    assert as_markdown([Table(plain, [plain])]).splitlines()[0] == f"| {' | '.join(plain)} |"
    assert as_markdown([Prose("~a", "b~")]) == "\\~a  \nb\\~\n"
