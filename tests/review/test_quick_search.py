import sys
import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from hakotui.language.folding import fold
from hakotui.language.quick_search import finder_of

AWKWARD = st.text("かカｶがガﾞ゙きキろロ㌔ーｰaAＡ𝐀áeé́fiﬁsßSK株㈱(.…1①-]^\\ 　\n🙂林林", max_size=8)


@given(before=AWKWARD, middle=AWKWARD, after=AWKWARD, other=AWKWARD)
def test_it_agrees_with_folding(before, middle, after, other):
    text = before + middle + after
    for word in filter(None, (fold(middle), fold(other)[:2], fold(text)[1:3])):
        assert finder_of(word)(text) == (word in fold(text))


def test_every_character_is_found_by_what_it_folds_to():
    changed = (c for c in map(chr, range(sys.maxunicode + 1)) if unicodedata.decomposition(c))
    assert [c for c in changed if not finder_of(fold(c)[0])(c)] == []
