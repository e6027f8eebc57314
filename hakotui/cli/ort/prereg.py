"""`hakotui ort prereg`, `verify` and `calibrate`."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import click

from hakotui.base.errors import InputError
from hakotui.base.messages import Words, listed, msg, msg_in
from hakotui.base.storage import sha256_of, write_atomically
from hakotui.cli import common
from hakotui.cli.ort.judge import JUDGE_NAMES
from hakotui.cli.ort.options import (
    conversations_in,
    motif_option,
    require_utf8,
    role_option,
    warn_of_import,
)
from hakotui.config.loading import load_settings
from hakotui.config.settings import Settings
from hakotui.language.terminal import one_line
from hakotui.models.embedding import Embedder, ModelUnavailable, load_embedder
from hakotui.ort import calibration
from hakotui.ort.anchor import require_one_sentence
from hakotui.ort.calibration import LABELS, holds_pairs, read_pairs
from hakotui.ort.prereg import model
from hakotui.ort.prereg.draft import draft_for, objections_to
from hakotui.ort.prereg.model import Prereg, parse_prereg
from hakotui.ort.thresholds import Thresholds
from hakotui.ort.transcripts.conversation import Conversation, Message
from hakotui.ort.trials.store import Store
from hakotui.report.blocks import Fields, Prose
from hakotui.report.ort.calibration import calibration_report

_ENOUGH_PAIRS = 10
_SUFFIXES = (".md", ".txt", ".json", ".jsonl", ".csv", ".tsv")


@click.command("prereg")
@click.argument("file", type=common.PATH, default=Path("prereg.json"))
@click.option("--anchor", help="The anchor, as one sentence. Writes a new FILE.")
@click.option("--offtopic", multiple=True, metavar="LINE", help="3 to 5 times (default: offered).")
@click.option("--probe", help="The neutral probe (default: うん or I see).")
@click.option("--probe-count", type=int, help="How many probes (default 1).")
@motif_option
@click.option("--language", type=click.Choice(["ja", "en"]), help="Default: the anchor's.")
@click.option("--judge", type=JUDGE_NAMES, help="Default: meaning, or cosine with --sim-prop.")
@click.option("--judge-model", metavar="NAME", help="The llm judge's model (default: ask.model).")
@click.option("--sim-prop", type=float, help="Default: calibrated, or 0.90.")
@click.option("--sim-prop-low", type=float, help="Below this there is no return.")
@click.option("--sim-motif", type=float, help="Default 0.80.")
@click.option("--transcript", type=common.PATH, help="Warn of lines close to this conversation.")
@role_option
@common.json_option
def prereg_command(
    file: Path, transcript: Path | None, roles: Sequence[str], as_json: bool, **given: Any
) -> int:
    """Write a preregistration (事前登録) to FILE and print its SHA-256.

    Without --anchor, registers a FILE that you wrote yourself, unchanged.
    """
    settings, is_new = load_settings(), given["anchor"] is not None
    folder = Store.of(settings.ort).folder
    if is_new and os.path.lexists(file):
        raise InputError(
            msg("exists, and a preregistration is never overwritten; name another"), file
        )
    if not is_new and (not os.path.lexists(file) or set(given.values()) - {None, ()}):
        raise InputError(msg("no anchor, no trial; give --anchor, or an existing file alone"), file)
    history = _history(transcript, roles, settings) if transcript else ()
    embedder = _embedder(settings, download=bool(transcript))
    if is_new:
        data = _drafted(given, settings, folder, embedder).stamped().as_bytes()
    else:
        data = model.read_prereg_bytes(file)
        if registered_hashes(file, sha256_of(data), folder) - {sha256_of(data)}:
            raise InputError(
                msg("changed since it was registered; save it under another name"), file
            )
    prereg, notes = parse_prereg(data, file)
    found = objections_to(prereg, settings.ort, history, embedder)
    if found.faults:
        raise InputError(found.faults[0], file)
    if is_new:
        write_atomically(file, data)
    digest = model.register(file, data, folder)
    if prereg.judge == "cosine" and not prereg.calibration:
        notes.append(msg("the thresholds are uncalibrated; see `hakotui ort calibrate`"))
    for warning in (*notes, *found.warnings):
        common.warn(warning)
    if as_json:
        common.print_json({"format": 1, "sha256": digest, "prereg": prereg.model_dump()})
    else:
        print(one_line(f"{digest}  {file}"))
    return 0


@click.command("verify")
@click.argument("target", type=common.PATH, metavar="FILE|TRIAL")
@click.option("--sha256", "published", metavar="HASH", help="Compare with this published hash.")
@common.json_option
def verify_command(target: Path, published: str | None, as_json: bool) -> int:
    """Check that a preregistration is as it was registered. Exits 1 if it has changed."""
    if published is not None and not model.SHA256.fullmatch(published):
        raise InputError(msg("--sha256 takes 64 hexadecimal digits"))
    store = Store.of(load_settings().ort)
    digest: str | None
    if os.path.lexists(target):
        digest = sha256_of(model.read_prereg_bytes(target))
        expected = set() if published else registered_hashes(target, digest, store.folder)
    else:
        log = store.open(str(target))
        digest, expected = log.prereg_hash(), set(filter(None, [log.trial.sha256]))
    expected = {published.lower()} if published else expected
    if not expected:
        raise InputError(
            msg("no hash is on record; give --sha256, or run `hakotui ort prereg`"), target
        )
    is_intact = expected == {digest}
    if as_json:
        result = {"intact": is_intact, "sha256": digest, "registered": sorted(expected)}
        common.print_json({"format": 1} | result)
    else:
        state = (
            msg("{target}: unchanged", target=target)
            if is_intact
            else msg("{target}: CHANGED", target=target)
        )
        hashes = [
            (msg_in("a hash", "now:"), digest or msg_in("a file", "missing")),
            (msg_in("a hash", "registered:"), listed(sorted(expected))),
        ]
        common.print_document([Prose(one_line(state)), Fields(hashes)])
    return 0 if is_intact else 1


@click.command("calibrate")
@click.argument("paths", nargs=-1, required=True, type=common.PATH, metavar="PATH...")
@role_option
@click.option("--no-save", is_flag=True, help="Leave later preregistrations as they are.")
@common.json_option
def calibrate_command(
    paths: Sequence[Path], roles: Sequence[str], no_save: bool, as_json: bool
) -> int:
    """Find a threshold (校正) from logs on different topics, or from labelled pairs.

    Pairs are JSON lines or CSV with anchor, text and label: paraphrase (or return), related or
    unrelated. Pairs with another label are counted against the threshold, and do not move it.
    """
    settings, pairs = load_settings(), []
    logs: list[Conversation] = []
    for path in (file for given in paths for file in _files(given)):
        if holds_pairs(path):
            pairs += read_pairs(path)
        else:
            # One more than is used, to know that there were more.
            room = max(calibration.MOST_LOGS + 1 - len(logs), 0)
            for log in islice(conversations_in(path, roles, settings), room):
                warn_of_import(path, log)
                logs.append(log)
    if others := Counter(pair.label for pair in pairs if pair.label not in LABELS):
        counts = ", ".join(f"{label} {count}" for label, count in others.most_common())
        common.warn(
            msg(
                "the threshold is fitted to {labels}; these are only counted against it: {counts}",
                labels=listed(LABELS),
                counts=counts,
            )
        )
    if len(logs) > calibration.MOST_LOGS:
        common.warn(msg("using the first {count} conversations only", count=calibration.MOST_LOGS))
    pairs += calibration.pairs_from_logs(logs)
    if not pairs:
        raise InputError(msg("nothing to calibrate on; give logs or labelled pairs"), paths[0])
    result = calibration.calibrate(pairs, load_embedder(settings.embedding))
    if as_json:
        common.print_json(result.as_json())
    else:
        common.print_document(calibration_report(result))
    if few := [each for each in LABELS if 0 < len(result.scores.get(each, ())) < _ENOUGH_PAIRS]:
        common.warn(
            msg(
                "fewer than {count} pairs are {labels}, so this is rough",
                count=_ENOUGH_PAIRS,
                labels=_either(few),
            )
        )
    if others and "paraphrase" not in result.scores:
        common.warn(msg("not saved: no pair is labelled paraphrase or return; check the labels"))
    elif not no_save:
        calibration.save_calibration(result, Store.of(settings.ort).folder)
        common.warn(msg("saved; later preregistrations with this embedding model start from it"))
    return 0


def registered_hashes(path: Path, digest: str, folder: Path) -> set[str]:
    remarks: list[Words] = []
    found = model.registered_hashes(path, digest, folder, remarks)
    for remark in remarks:
        common.warn(remark)
    return found


def _history(path: Path, roles: Sequence[str], settings: Settings) -> Sequence[Message]:
    conversations = conversations_in(path, roles, settings)
    first = next(conversations)
    warn_of_import(path, first)
    if next(conversations, None):
        common.warn(
            msg(
                "{file}: holds several conversations; the lines are checked against the first",
                file=path,
            )
        )
    return first.messages


def _embedder(settings: Settings, *, download: bool) -> Embedder | None:
    try:
        download = download and settings.embedding.download
        return load_embedder(replace(settings.embedding, download=download))
    except ModelUnavailable:
        common.warn(
            msg("no embedding model is at hand, so the lines are not checked for closeness")
        )
        return None


def _drafted(
    given: dict[str, Any], settings: Settings, folder: Path, embedder: Embedder | None
) -> Prereg:
    anchor, motifs = given["anchor"], given["motifs"]
    require_utf8(
        anchor, given["probe"] or "", given["judge_model"] or "", *motifs, *given["offtopic"]
    )
    require_one_sentence(anchor)
    draft = draft_for(anchor, motifs, settings.ort, given["language"])
    if embedder:
        draft = replace(draft, embedder=embedder.identity).calibrated(folder)
    for remark in draft.remarks:
        common.warn(remark)
    is_llm = given["judge"] == "llm"
    if is_llm and not (given["judge_model"] or settings.ask.model):
        raise InputError(msg("the llm judge needs a model; give --judge-model NAME"))
    # These two decide nothing under another judge.
    has_bounds = given["sim_prop"] is not None or given["sim_prop_low"] is not None
    return draft.prereg(
        {name: given[name] for name in Thresholds.model_fields},
        offtopic_pool=given["offtopic"] or None,
        neutral_probe=given["probe"] or None,
        judge=given["judge"] or ("cosine" if has_bounds else None),
        judge_model=given["judge_model"] or (settings.ask.model if is_llm else None),
        probe_count=given["probe_count"],
    )


def _either(labels: Sequence[str]) -> Words:
    first, *rest = labels
    return msg("{first} or {second}", first=first, second=_either(rest)) if rest else first


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(each for each in path.iterdir() if each.suffix.lower() in _SUFFIXES)
