"""`hakotui ort prereg`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from hakotui.cli import common
from hakotui.cli.ort.options import (
    conversations_in,
    motif_option,
    registered_hashes,
    require_utf8,
    role_option,
    warn_of_import,
)
from hakotui.config.loading import load_settings
from hakotui.config.settings import Settings
from hakotui.errors import InputError
from hakotui.files.storage import write_atomically
from hakotui.language.terminal import one_line
from hakotui.models.embedding import Embedder, ModelUnavailable, load_embedder
from hakotui.ort.anchor import require_one_sentence
from hakotui.ort.prereg import hashes
from hakotui.ort.prereg.checks import objections_to
from hakotui.ort.prereg.draft import draft_for
from hakotui.ort.prereg.model import Prereg, parse_prereg
from hakotui.ort.stamps import sha256_of
from hakotui.ort.thresholds import Thresholds
from hakotui.ort.transcripts.conversation import Message
from hakotui.ort.trials.store import Store


@click.command("prereg")
@click.argument("file", type=common.PATH, default=Path("prereg.json"))
@click.option("--anchor", help="The anchor, as one sentence. Writes a new FILE.")
@click.option("--offtopic", multiple=True, metavar="LINE", help="3 to 5 times (default: offered).")
@click.option("--probe", help="The neutral probe (default: うん or I see).")
@click.option("--probe-count", type=int, help="How many probes (default 1).")
@motif_option
@click.option("--language", type=click.Choice(["ja", "en"]), help="Default: the anchor's.")
@click.option(
    "--judge", type=click.Choice(["cosine", "meaning"]), help="Default: cosine, as the protocol."
)
@click.option("--sim-prop", type=float, help="Default: calibrated, or 0.90.")
@click.option("--sim-prop-low", type=float, help="Below this there is no return.")
@click.option("--sim-motif", type=float, help="Default 0.80.")
@click.option("--transcript", type=common.PATH, help="Warn of lines close to this conversation.")
@role_option
@common.json_option
def command(
    file: Path, transcript: Path | None, roles: Sequence[str], as_json: bool, **given: Any
) -> int:
    """Write a preregistration (事前登録) to FILE and print its SHA-256.

    Without --anchor, registers a FILE that you wrote yourself, unchanged.
    """
    settings, is_new = load_settings(), given["anchor"] is not None
    folder = Store.of(settings.ort).folder
    if is_new and os.path.lexists(file):
        raise InputError("exists, and a preregistration is never overwritten; name another", file)
    if not is_new and (not os.path.lexists(file) or set(given.values()) - {None, ()}):
        raise InputError("no anchor, no trial; give --anchor, or an existing file alone", file)
    history = _history(transcript, roles, settings) if transcript else ()
    embedder = _embedder(settings, download=bool(transcript))
    if is_new:
        data = _drafted(given, settings, folder, embedder).stamped().as_bytes()
    else:
        data = hashes.read_prereg_bytes(file)
        if registered_hashes(file, sha256_of(data), folder) - {sha256_of(data)}:
            raise InputError("changed since it was registered; save it under another name", file)
    prereg, notes = parse_prereg(data, file)
    found = objections_to(prereg, settings.ort, history, embedder)
    if found.faults:
        raise InputError(found.faults[0], file)
    if is_new:
        write_atomically(file, data)
    digest = hashes.register(file, data, folder)
    if prereg.judge == "cosine" and not prereg.calibration:
        notes.append("the thresholds are uncalibrated; see `hakotui ort calibrate`")
    for warning in (*notes, *found.warnings):
        common.warn(warning)
    if as_json:
        common.print_json({"format": 1, "sha256": digest, "prereg": prereg.model_dump()})
    else:
        print(one_line(f"{digest}  {file}"))
    return 0


def _history(path: Path, roles: Sequence[str], settings: Settings) -> Sequence[Message]:
    conversations = conversations_in(path, roles, settings)
    first = next(conversations)
    warn_of_import(path, first)
    if next(conversations, None):
        common.warn(f"{path}: holds several conversations; the lines are checked against the first")
    return first.messages


def _embedder(settings: Settings, *, download: bool) -> Embedder | None:
    try:
        download = download and settings.embedding.download
        return load_embedder(replace(settings.embedding, download=download))
    except ModelUnavailable:
        common.warn("no embedding model is at hand, so the lines are not checked for closeness")
        return None


def _drafted(
    given: dict[str, Any], settings: Settings, folder: Path, embedder: Embedder | None
) -> Prereg:
    anchor, motifs = given["anchor"], given["motifs"]
    require_utf8(anchor, given["probe"] or "", *motifs, *given["offtopic"])
    require_one_sentence(anchor)
    draft = draft_for(anchor, motifs, settings.ort, given["language"])
    if embedder:
        draft = replace(draft, embedder=embedder.identity).calibrated(folder)
    for remark in draft.remarks:
        common.warn(remark)
    return draft.prereg(
        {name: given[name] for name in Thresholds.model_fields},
        offtopic_pool=given["offtopic"] or None,
        neutral_probe=given["probe"] or None,
        judge=given["judge"] or "cosine",
        probe_count=given["probe_count"],
    )
