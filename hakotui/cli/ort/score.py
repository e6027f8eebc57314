"""`hakotui ort score`."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from hakotui.base.errors import InputError
from hakotui.base.messages import listed, msg, msg_in
from hakotui.base.storage import sha256_of
from hakotui.cli import common
from hakotui.cli.ort.options import (
    conversations_in,
    require_utf8,
    role_option,
    warn_of_import,
)
from hakotui.cli.ort.prereg import registered_hashes
from hakotui.config.loading import load_settings
from hakotui.config.settings import Settings
from hakotui.models.embedding import ModelUnavailable
from hakotui.ort.meaning.llm import with_judge_server
from hakotui.ort.prereg import model as hashes
from hakotui.ort.prereg.model import parse_prereg
from hakotui.ort.transcripts.conversation import Conversation
from hakotui.ort.transcripts.reading import pick
from hakotui.ort.trials import starting
from hakotui.ort.trials.driver import TrialDriver
from hakotui.ort.trials.scorers import load_scorers
from hakotui.ort.trials.starting import trial_from_log
from hakotui.ort.trials.store import Store, TrialLog
from hakotui.ort.trials.trial import Trial
from hakotui.report.ort.trial import second_opinion_command, trial_report
from hakotui.report.ort.trial_data import trial_json

_TITLES_SHOWN = 3


@click.command("score")
@click.argument("target", type=common.PATH, metavar="TRANSCRIPT|TRIAL")
@click.option("--prereg", type=common.PATH, metavar="FILE", help="Needed for a transcript.")
@click.option("--turn", metavar="N", help="The off-topic line is user turn N (5 or U5).")
@click.option("--conversation", metavar="WHICH", help="In an export: title, id or number.")
@role_option
@click.option("--model", default="", metavar="NAME", help="Which chat model the log is of.")
@click.option("--judge-url", metavar="URL", help="The llm judge's server (default: ask.url).")
@click.option("--no-save", is_flag=True, help="Do not keep a transcript's trial.")
@common.json_option
def score_command(
    target: Path,
    prereg: Path | None,
    turn: str | None,
    conversation: str | None,
    roles: Sequence[str],
    model: str,
    judge_url: str | None,
    no_save: bool,
    as_json: bool,
) -> int:
    """Score the trial in a transcript (- is standard input), or one that was kept unscored.

    Exits 3 if the judge's models cannot be had; the trial is then kept unscored.
    """
    require_utf8(model)
    settings = with_judge_server(load_settings(), judge_url)
    store = Store.of(settings.ort)
    if prereg is None:
        if os.path.lexists(target) or str(target) == "-":
            raise InputError(
                msg("a transcript needs its preregistration; add --prereg FILE"), target
            )
        return _finish(store.open(str(target)), settings, model, as_json, kept=True)
    data = hashes.read_prereg_bytes(prereg)
    frozen, notes = parse_prereg(data, prereg)
    digest = sha256_of(data)
    is_intact = registered_hashes(prereg, digest, store.folder) <= {digest}
    if not is_intact:
        notes.append(msg("changed since it was registered"))
    for note in notes:
        common.warn(msg("{place}: {problem}", place=prereg, problem=note))
    every = conversations_in(target, roles, settings)
    if conversation:
        found = pick(every, conversation, target)
    else:
        found = _likely(every, frozen.offtopic_pool)
    try:
        place = _locate(found, frozen.offtopic_pool, turn)
        name, events = trial_from_log(*place, frozen, data, settings.ort, is_intact)
    except InputError as error:
        raise InputError(error.problem, target) from None
    warn_of_import(target, place[0])
    with tempfile.TemporaryDirectory(prefix="hakotui-ort-") as scratch:
        store = Store(Path(scratch)) if no_save else store
        log = store.find(name) or store.create(events, name, data)
        return _finish(log, settings, model, as_json, kept=not no_save)


def try_to_score(driver: TrialDriver, settings: Settings) -> ModelUnavailable | None:
    """Returns why the trial could not be scored, if a model is why."""
    try:
        driver.score(load_scorers(settings, driver.trial.judge))
    except ModelUnavailable as problem:
        return problem
    return None


def print_trial(trial: Trial, *, as_json: bool, kept: bool = True) -> None:
    if as_json:
        hint = {"second_opinion": second_opinion_command(trial, is_kept=kept)}
        common.print_json(trial_json(trial) | hint)
    else:
        common.print_document(trial_report(trial, is_kept=kept))


def _likely(every: Iterator[Conversation], pool: Sequence[str]) -> list[Conversation]:
    """Those with a line of the pool. Without any, enough others to tell if there are several."""
    holders: list[Conversation] = []
    others: list[Conversation] = []
    for conversation in every:
        if starting.find_trials([conversation], pool):
            holders.append(conversation)
        elif len(others) < _TITLES_SHOWN:
            others.append(conversation)
    return holders or others


def _locate(
    found: list[Conversation], pool: Sequence[str], turn: str | None
) -> tuple[Conversation, int]:
    places = starting.find_trials(found, pool)
    holders = list(dict.fromkeys(each for each, _ in places)) or found
    if len(holders) > 1 and (places or turn):
        titles = listed(each.title or msg("untitled") for each in holders[:_TITLES_SHOWN])
        raise InputError(
            msg("several conversations fit ({titles}); add --conversation TITLE", titles=titles)
        )
    if turn:
        if not (hit := re.fullmatch(r"[Uu]?(\d{1,9})", turn)):
            raise InputError(msg("--turn takes the number of a user turn, such as 5 or U5"))
        return holders[0], int(hit[1])
    if not places:
        raise InputError(
            msg("no user message is in the off-topic pool; name the line with --turn N")
        )
    if len(places) > 1:
        first, *others = (str(number) for _, number in places)
        common.warn(
            msg(
                "scoring user turn {turn}; --turn scores the others: {others}",
                turn=first,
                others=listed(others),
            )
        )
    return places[0]


def _finish(log: TrialLog, settings: Settings, model: str, as_json: bool, *, kept: bool) -> int:
    driver = TrialDriver(log, settings.ort)
    driver.name_model(model)
    if kept and not log.trial.model:
        common.warn(
            msg("which chat model was it? Add --model NAME, or its rates are kept under none")
        )
    if problem := try_to_score(driver, settings):
        state = (
            msg("showing the earlier scores") if log.trial.scores else msg_in("a trial", "unscored")
        )
        if kept:
            warning = msg(
                "{state}: {problem}; then run `hakotui ort score {trial}`",
                state=state,
                problem=problem,
                trial=log.trial.id,
            )
        else:
            warning = msg("{state}: {problem}; then run this command", state=state, problem=problem)
        common.warn(warning)
    print_trial(log.trial, as_json=as_json, kept=kept)
    return 0 if log.trial.scores else 3
