"""`hakotui ort calibrate`."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import click

from hakotui.cli import common
from hakotui.cli.ort.options import conversations_in, role_option, warn_of_import
from hakotui.config.loading import load_settings
from hakotui.errors import InputError
from hakotui.models.embedding import load_embedder
from hakotui.ort import calibration
from hakotui.ort.labelled_pairs import LABELS, holds_pairs, read_pairs
from hakotui.ort.reports.calibration_text import calibration_text
from hakotui.ort.transcripts.conversation import Conversation
from hakotui.ort.trials.store import Store

_ENOUGH = 10
_SUFFIXES = (".md", ".txt", ".json", ".jsonl", ".csv", ".tsv")


@click.command("calibrate")
@click.argument("paths", nargs=-1, required=True, type=common.PATH, metavar="PATH...")
@role_option
@click.option("--no-save", is_flag=True, help="Leave later preregistrations as they are.")
@common.json_option
def command(paths: Sequence[Path], roles: Sequence[str], no_save: bool, as_json: bool) -> int:
    """Find a threshold (校正) from logs on different topics, or from labelled pairs.

    Pairs are JSON lines or CSV with anchor, text and label (paraphrase, related or unrelated).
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
        counts = ", ".join(f"{label} {count}" for label, count in others.most_common(8))
        common.warn(f"left out, as not labelled {', '.join(LABELS)}: {counts}")
    if len(logs) > calibration.MOST_LOGS:
        common.warn(f"using the first {calibration.MOST_LOGS} conversations only")
    pairs = [pair for pair in pairs if pair.label in LABELS] + calibration.pairs_from_logs(logs)
    if not pairs:
        raise InputError("nothing to calibrate on; give logs or labelled pairs", paths[0])
    result = calibration.calibrate(pairs, load_embedder(settings.embedding))
    if as_json:
        common.print_json(result.as_json())
    else:
        print(calibration_text(result))
    if few := [label for label, scores in result.scores.items() if len(scores) < _ENOUGH]:
        common.warn(f"fewer than {_ENOUGH} pairs are {' or '.join(few)}, so this is rough")
    if not no_save:
        calibration.save(result, Store.of(settings.ort).folder)
        common.warn("saved; later preregistrations with this embedding model start from it")
    return 0


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(each for each in path.iterdir() if each.suffix.lower() in _SUFFIXES)
