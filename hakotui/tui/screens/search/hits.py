"""A search that runs in a thread, and the list of its hits."""

import threading
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from hakotui.analysis.query import Query, parse_query
from hakotui.analysis.rate_groups import speakers_text
from hakotui.analysis.saved_searches import SavedSearches
from hakotui.analysis.search import (
    BlindSpot,
    Excerpt,
    Hit,
    RunSearch,
    blind_spots_text,
    excerpts,
    is_preview,
)
from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg
from hakotui.labelling.notes import Notes
from hakotui.live.screen_priority import ScreenPriority
from hakotui.report.styled_text import (
    Hanging,
    Paragraph,
    Text,
    both_ends_of,
    fit,
    highlighted,
    joined,
    styled,
)
from hakotui.report.turn import TEXT_CUT
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.run import Run
from hakotui.runs.turn import said
from hakotui.tui import routes
from hakotui.tui.screens.base import LiveScreen
from hakotui.tui.widgets import phrases, turns
from hakotui.tui.widgets.loader import Loader
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.text_view import TextView

_REPORT_SECONDS = 0.4  # each report repaints the screen
_SCREENFUL = 50  # hits
_HEAD_START_SECONDS = 0.3  # until the first hit, the search does not wait for other threads
_WIDE = 110
_COLUMNS = (
    *(
        Column(msg("Run"), 20, needs=_WIDE, shorten=phrases.fit_name),
        Column(msg("Run"), 14, until=_WIDE, shorten=phrases.fit_name),
    ),
    *(
        Column(msg("Session"), 21, needs=_WIDE, shorten=both_ends_of),
        Column(msg("Seed"), 4, until=_WIDE),
    ),
    *(Column("#", 3, right=True), Column(msg("Who"), 5), Column("", 1), Column(msg("Match"))),
)
_MATCH_TONE = "warn bold reverse"
_READ_AHEAD = 3
_EVERY_TURN = parse_query("")


@dataclass(frozen=True)
class Results:
    """What a search has found so far."""

    hits: Sequence[Hit] = ()
    query: Query | None = None  # whose matches are highlighted
    runs_searched: int = 0
    runs_with_hits: int = 0
    is_done: bool = False  # with the runs that it was last given
    speakers: Words = ""
    caveat: Words = ""
    error: Words | None = None


@dataclass(frozen=True)
class _Finished:
    run: Run
    hits: list[Hit]
    blind_spots: list[BlindSpot]


class Searcher:
    """Runs one query over the runs that it is given. `on_results` is called from its thread."""

    def __init__(
        self, text: str, flags: Collection[str], on_results: Callable[["Searcher", Results], object]
    ) -> None:
        """`flags` are the names that `is:` may take."""
        self.text, self._flags, self._on_results = text, flags, on_results
        self._wanted: list[Run] | None = None
        self._woken, self._stopped = threading.Event(), False
        self._searches: dict[RunLocation, RunSearch] = {}
        self._finished: dict[RunLocation, _Finished] = {}
        self._results = Results()
        self._started = self._reported = time.monotonic()
        # A daemon: a stalled disk must not keep the app from quitting.
        threading.Thread(target=self._work, name="search", daemon=True).start()

    def search(self, runs: list[Run]) -> None:
        """Search these runs, and list hits in their order. Only what is new is read."""
        if runs != self._wanted:
            self._wanted = runs
            self._woken.set()

    def stop(self) -> None:
        self._stopped = True
        self._woken.set()

    def _work(self) -> None:
        try:
            query = SavedSearches().expand(self.text)
            self._results = Results(query=parse_query(query, flags=self._flags))
            while self._woken.wait() and not self._stopped:
                self._woken.clear()
                self._go_through(self._wanted or [], query)
        except Exception as error:  # a failure is shown; it must not leave "searching" for ever
            problem = error.message if isinstance(error, InputError) else repr(error)
            self._on_results(self, replace(self._results, is_done=True, error=problem))

    def _go_through(self, runs: list[Run], query: str) -> None:
        priority, found = ScreenPriority(), 0
        for run in runs:
            finished = self._finished.get(run.location)
            if finished and finished.run is run:
                continue
            if run.location not in self._searches:
                self._searches[run.location] = RunSearch.start(run, query, self._flags)
            search = self._searches[run.location]
            for _ in search.steps(run):
                if self._stopped:
                    return
                now = time.monotonic()
                # The first hit and the first screenful show at once.
                shown, known = len(self._results.hits), found + len(search.rows)
                is_news = any(shown < count <= known for count in (1, _SCREENFUL))
                if is_news or now - self._reported > _REPORT_SECONDS:
                    self._report(runs, so_far=search)
                if self._results.hits or now - self._started > _HEAD_START_SECONDS:
                    priority.give_way()
            found += len(search.rows)
            self._finished[run.location] = _Finished(run, search.hits(), search.blind_spots())
        self._report(runs)

    def _report(self, runs: list[Run], so_far: RunSearch | None = None) -> None:
        finished = [each for run in runs if (each := self._finished.get(run.location))]
        by_run = {each.run.location: each.hits for each in finished}
        if so_far:
            by_run[so_far.run.location] = so_far.hits()
        hits = list(chain.from_iterable(by_run.get(run.location, ()) for run in runs))
        self._results = replace(
            self._results,
            hits=hits,
            runs_searched=len(finished),
            runs_with_hits=sum(map(bool, by_run.values())),
            is_done=so_far is None,
            speakers="" if so_far else speakers_text(hit.row for hit in hits),
            caveat=blind_spots_text(spot for each in finished for spot in each.blind_spots),
        )
        self._reported = time.monotonic()
        self._on_results(self, self._results)


class HitList(RowList[Hit]):
    def __init__(self, on_loaded: Callable[[], object]) -> None:
        super().__init__(_COLUMNS, self._cells_of, lambda hit: (hit.run.location, hit.row.key))
        self.searched: Query | None = None
        self._on_loaded = on_loaded
        self._excerpts = Loader[list[Excerpt]](self, self._loaded)

    def move_to(self, index: int) -> None:
        super().move_to(index)
        for hit in self.items[max(self.cursor - _READ_AHEAD, 0) : self.cursor + _READ_AHEAD + 1]:
            self._excerpts_of(hit)

    def details(self, hit: Hit) -> list[Paragraph]:
        """Where the hit is from, and each of its texts that matches, in full."""
        run, row = hit
        symbol, word, tone = turns.outcome_mark(row.outcome)
        place: list[Words] = [
            row.session.label,
            msg("turn {number}", number=row.number),
            row.speaker or "",
            run.info.model_of(row.session.condition) or "",
        ]
        outcome = turns.marked(symbol, word, tone) if word else ""
        lines: list[Paragraph] = [joined([*(styled(p, "dim") for p in place if p), outcome], " · ")]
        for excerpt in self._excerpts_of(hit):
            shown = excerpt.around_match(before=120, length=2000)
            lines.append(Hanging(fit(styled(excerpt.label, "dim"), 11), _spans(shown)))
        return [*lines, styled(TEXT_CUT, "warn")] if is_preview(row) else lines

    def _loaded(self) -> None:
        self.redraw()
        self._on_loaded()

    def _excerpts_of(self, hit: Hit) -> list[Excerpt]:
        query = self.searched or _EVERY_TURN
        found = self._excerpts.get((hit.row, query), lambda: _read_excerpts(hit, query))
        if isinstance(found, InputError):
            return [Excerpt("", str(msg("({problem})", problem=found.problem)), [])]
        return found or [Excerpt("", "…", [])]

    def _cells_of(self, hit: Hit) -> list[Text]:
        run, row = hit
        session, excerpt = row.session, self._excerpts_of(hit)[0]
        symbol, _, tone = turns.outcome_mark(row.outcome)
        name = phrases.short_name(run.location)
        kind = (
            ""
            if excerpt.kind in ("speech", "")
            else styled(msg("{kind}:", kind=excerpt.label), "dim")
        )
        # A third of the room at most goes before the match, at two cells a character.
        before = max(self.size.width - (58 if self.size.width >= _WIDE else 42), 12) // 6
        text = _spans(excerpt.around_match(before, 200)) or styled(msg("(no text logged)"), "dim")
        seed = "" if session.seed is None else f"#{session.seed}"
        return [
            *(name, name, styled(session.label, "dim")),
            styled(f"{session.condition or ''}{seed}", "dim"),
            str(row.number),
            styled(row.speaker or "?", "secondary" if row.number % 2 else "primary"),
            styled(symbol, tone),
            joined([kind, text]),
        ]


class HitPane(TextView):
    """The hit under a list's cursor, in full."""

    DEFAULT_CSS = "HitPane { height: 7; } .-tall HitPane { height: 10; }"

    def __init__(self) -> None:
        super().__init__(id="hit", classes="pane")
        self.display = False

    def follow(self, hits: HitList) -> None:
        hit = hits.current
        self.display = hit is not None
        if hit:
            self.set_title(f"{hits.cursor + 1:,}  {hit.run.name}")
            self.show(hits.details(hit), from_top=True)


def open_hit(screen: LiveScreen, hit: Hit) -> None:
    if view := screen.snapshot.runs.get(hit.run.location):
        screen.app.post_message(routes.Turns(view, start=hit.row))
    else:
        screen.notify(msg("That run has been deleted."))


def _read_excerpts(hit: Hit, query: Query) -> list[Excerpt]:
    """Those that match, and then what was finally said, if that is not among them."""
    turn = hit.run.turn(hit.row)
    note = Notes(hit.run.location).load().of(hit.row) if query.reads_notes else None
    found, speech = excerpts(turn, query, note), said(turn).speech
    if speech and all(each.kind != "speech" for each in found):
        found.append(Excerpt("speech", speech, []))
    return found


def _spans(excerpt: Excerpt) -> Text:
    return highlighted([(excerpt.text, "")], excerpt.matches, _MATCH_TONE)
