"""The links between the READMEs, the changelog and the manual, and the pages that source names."""

import re
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.builders import PROJECT

PAGES = sorted([*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")])


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """Each heading as GitHub spells it in a link."""
    found = tokens(page)
    titles = [found[at + 1] for at, token in enumerate(found) if token.type == "heading_open"]
    texts = ["".join(part.content for part in title.children) for title in titles]
    return {re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in texts}


def relative_links(page):
    parts = [part for token in tokens(page) for part in token.children or ()]
    links = [part.attrs.get("href") or part.attrs.get("src") for part in parts]
    return [unquote(link) for link in links if link and not urlsplit(link).scheme]


def broken_links(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    return [link for link in relative_links(page) if not resolves(link)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(PROJECT)))
def test_every_relative_link_and_anchor_resolves(page):
    assert broken_links(page) == []


def test_a_missing_page_picture_or_heading_is_noticed(tmp_path):
    page = tmp_path / "a.md"
    page.write_text(
        "# The `x` key's use\n\n[ok](#the-x-keys-use) [ok](a.md) [web](https://example.org/b.md)\n"
        "[no](b.md) ![no](b.png) [no](a.md#comment)\n\n```sh\n# comment\n```\n"
    )
    assert broken_links(page) == ["b.md", "b.png", "a.md#comment"]


def test_the_first_page_leads_to_every_other():
    listed = {link.partition("#")[0] for link in relative_links(PROJECT / "docs/README.md")}
    assert {page.name for page in PROJECT.glob("docs/*.md")} - listed == {"README.md"}


def test_every_page_that_the_source_names_exists():
    named = {
        page
        for folder in ("hakotui", "benchmarks", "examples", "tools")
        for path in (PROJECT / folder).rglob("*")
        if path.suffix in {".py", ".po", ".toml"}
        for page in re.findall(r"docs/[\w-]+\.md", path.read_text(encoding="utf-8"))
    }
    assert named
    assert [page for page in named if not (PROJECT / page).exists()] == []
