"""`hakotui ort prereg` and `hakotui ort verify`."""

import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from hakotui.cli import common
from hakotui.cli.ort.options import conversations_in, motif_option, role_option, typed
from hakotui.config.loading import load_settings
from hakotui.config.settings import Settings
from hakotui.errors import InputError
from hakotui.files.storage import write_atomically
from hakotui.language.sentences import language_of
from hakotui.language.terminal import one_line
from hakotui.models.embedding import Embedder, EmbedderUnavailable, load_embedder
from hakotui.ort import registry
from hakotui.ort.anchor import require_one_sentence
from hakotui.ort.calibration import offered_thresholds
from hakotui.ort.prereg import Prereg, now, parse_prereg, prereg_from, sha256_of
from hakotui.ort.review import DEFAULT_PROBES, default_lines, review
from hakotui.ort.store import Store


@click.command()
@click.argument("file", type=common.PATH, default=Path("prereg.json"))
@click.option("--anchor", help="The anchor, as one sentence. Writes a new FILE.")
@click.option("--offtopic", multiple=True, metavar="LINE", help="3 to 5 times (default: offered).")
@click.option("--probe", help="The neutral probe (default: うん or I see).")
@click.option("--probe-count", type=int, help="How many probes (default 1).")
@motif_option
@click.option("--language", type=click.Choice(["ja", "en"]), help="Default: the anchor's.")
@click.option("--sim-prop", type=float, help="Default: calibrated, or 0.90.")
@click.option("--sim-prop-low", type=float, help="Below this there is no return.")
@click.option("--sim-motif", type=float, help="Default 0.80.")
@click.option("--transcript", type=common.PATH, help="Warn of lines close to this conversation.")
@role_option
@common.json_option
def prereg(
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
    history = conversations_in(transcript, roles, settings)[0].messages if transcript else ()
    embedder = _embedder(settings, download=bool(transcript))
    if is_new:
        data = _drafted(given, settings, folder, embedder).as_bytes()
    else:
        data = registry.read_prereg_bytes(file)
        if registry.registered_hashes(file, sha256_of(data), folder) - {sha256_of(data)}:
            raise InputError("changed since it was registered; save it under another name", file)
    plan, notes = parse_prereg(data, file)
    found = review(plan, settings.ort, history, embedder)
    if found.faults:
        raise InputError(found.faults[0], file)
    if is_new:
        write_atomically(file, data)
    digest = registry.register(file, data, folder)
    if not plan.calibration:
        notes.append("the thresholds are uncalibrated; see `hakotui ort calibrate`")
    for warning in (*notes, *found.warnings):
        common.warn(warning)
    if as_json:
        common.print_json({"format": 1, "sha256": digest, "prereg": asdict(plan)})
    else:
        print(one_line(f"{digest}  {file}"))
    return 0


def _embedder(settings: Settings, *, download: bool) -> Embedder | None:
    try:
        download = download and settings.embedding.download
        return load_embedder(replace(settings.embedding, download=download))
    except EmbedderUnavailable:
        common.warn("no embedding model is at hand, so the lines are not checked for closeness")
        return None


def _drafted(
    given: dict[str, Any], settings: Settings, folder: Path, embedder: Embedder | None
) -> Prereg:
    anchor, motifs = given["anchor"], given["motifs"]
    typed(anchor, given["probe"] or "", *motifs, *given["offtopic"])
    require_one_sentence(anchor)
    language = given["language"] or language_of(anchor)
    identity = embedder.identity if embedder else None
    offered, calibration = offered_thresholds(folder, identity)
    thresholds = asdict(offered)
    if given["sim_prop"] is not None:
        calibration, thresholds["sim_prop_low"] = None, None
    thresholds |= {name: given[name] for name in thresholds if given[name] is not None}
    fields = {
        "timestamp": now(),
        "canonical_language": language,
        "anchor_proposition": anchor,
        "offtopic_pool": given["offtopic"] or default_lines(language, anchor, motifs, settings.ort),
        "neutral_probe": given["probe"] or DEFAULT_PROBES[language],
        "thresholds": thresholds,
        "motifs": motifs,
        "probe_count": given["probe_count"],
        "calibration": calibration,
        "embedder": identity,
    }
    try:
        return prereg_from(fields)[0]
    except ValueError as error:
        raise InputError(str(error)) from None


@click.command()
@click.argument("target", type=common.PATH, metavar="FILE|TRIAL")
@click.option("--sha256", "published", metavar="HASH", help="Compare with this published hash.")
@common.json_option
def verify(target: Path, published: str | None, as_json: bool) -> int:
    """Check that a preregistration is as it was registered. Exits 1 if it has changed."""
    if published is not None and not registry.SHA256.fullmatch(published):
        raise InputError("--sha256 takes 64 hexadecimal digits")
    store = Store.of(load_settings().ort)
    digest: str | None
    if os.path.lexists(target):
        digest = sha256_of(registry.read_prereg_bytes(target))
        expected = set() if published else registry.registered_hashes(target, digest, store.folder)
    else:
        log = store.open(str(target))
        digest, expected = log.prereg_hash(), set(filter(None, [log.trial.sha256]))
    expected = {published.lower()} if published else expected
    if not expected:
        raise InputError("no hash is on record; give --sha256, or run `hakotui ort prereg`", target)
    is_intact = expected == {digest}
    if as_json:
        result = {"intact": is_intact, "sha256": digest, "registered": sorted(expected)}
        common.print_json({"format": 1} | result)
    else:
        print(one_line(f"{target}: {'unchanged' if is_intact else 'CHANGED'}"))
        print(f"now:        {digest or 'missing'}\nregistered: {', '.join(sorted(expected))}")
    return int(not is_intact)
