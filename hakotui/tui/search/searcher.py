"""The search behind the screen: it runs in a thread, and reports hits as it finds them."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from hakotui.errors import InputError
from hakotui.live.screen_priority import ScreenPriority
from hakotui.review.breakdown import Found, speakers_text
from hakotui.review.saved_searches import SavedSearches
from hakotui.review.search import parse_query
from hakotui.review.search_everywhere import Hit, RunSearch, blind_spots_text
from hakotui.runs.location import RunLocation
from hakotui.runs.run import Run

_REPORT_SECONDS = 0.4  # each report repaints the screen
_SCREENFUL = 50  # hits
_HEAD_START_SECONDS = 0.3  # until the first hit, the search does not wait for other threads


@dataclass(frozen=True)
class Results:
    hits: Sequence[Hit] = ()
    by_run: Sequence[Found] = ()  # of every run that has been searched to its end
    words: Sequence[str] = ()  # to highlight
    runs_searched: int = 0
    runs_with_hits: int = 0
    is_done: bool = False  # with the runs that it was last given
    speakers: str = ""
    caveat: str = ""
    error: str | None = None


@dataclass(frozen=True)
class _Finished:
    run: Run
    hits: list[Hit]
    blind_spots: list[str]
    found: Found


class Searcher:
    """One query. `on_results` is called from the searching thread."""

    def __init__(self, text: str, on_results: Callable[["Searcher", Results], object]) -> None:
        self.text, self._on_results = text, on_results
        self._wanted: list[Run] | None = None
        self._woken, self._stopped = threading.Event(), False
        self._searches: dict[RunLocation, RunSearch] = {}
        self._finished: dict[RunLocation, _Finished] = {}
        self._results = Results()
        self._started = self._reported = time.monotonic()
        # A daemon: a stalled disk must not keep the app from quitting.
        threading.Thread(target=self._work, name="search", daemon=True).start()

    def search(self, runs: list[Run]) -> None:
        """In the order to list them. Only what is new since the last call is read."""
        if runs != self._wanted:
            self._wanted = runs
            self._woken.set()

    def stop(self) -> None:
        self._stopped = True
        self._woken.set()

    def _work(self) -> None:
        try:
            query = SavedSearches().expand(self.text)
            self._results = Results(words=parse_query(query).highlights)
            while self._woken.wait() and not self._stopped:
                self._woken.clear()
                self._go_through(self._wanted or [], query)
        except Exception as error:  # a failure is shown; it must not leave "searching" for ever
            problem = str(error) if isinstance(error, InputError) else repr(error)
            self._on_results(self, replace(self._results, is_done=True, error=problem))

    def _go_through(self, runs: list[Run], query: str) -> None:
        priority, found = ScreenPriority(), 0
        for run in runs:
            finished = self._finished.get(run.location)
            if finished and finished.run is run:
                continue
            if run.location not in self._searches:
                self._searches[run.location] = RunSearch.start(run, query)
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
            hits = search.hits()
            selected = Found(run, search.query, [hit.row for hit in hits])
            self._finished[run.location] = _Finished(run, hits, search.blind_spots(), selected)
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
            by_run=[each.found for each in finished],
            runs_searched=len(finished),
            runs_with_hits=sum(map(bool, by_run.values())),
            is_done=so_far is None,
            speakers="" if so_far else speakers_text(hit.row for hit in hits),
            caveat=blind_spots_text(spot for each in finished for spot in each.blind_spots),
        )
        self._reported = time.monotonic()
        self._on_results(self, self._results)
