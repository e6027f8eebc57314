"""`hakotui ort verify`."""

import os
from pathlib import Path

import click

from hakotui.cli import common
from hakotui.cli.ort.options import registered_hashes
from hakotui.config.loading import load_settings
from hakotui.errors import InputError
from hakotui.language.terminal import one_line
from hakotui.ort.prereg import hashes
from hakotui.ort.stamps import sha256_of
from hakotui.ort.trials.store import Store


@click.command("verify")
@click.argument("target", type=common.PATH, metavar="FILE|TRIAL")
@click.option("--sha256", "published", metavar="HASH", help="Compare with this published hash.")
@common.json_option
def command(target: Path, published: str | None, as_json: bool) -> int:
    """Check that a preregistration is as it was registered. Exits 1 if it has changed."""
    if published is not None and not hashes.SHA256.fullmatch(published):
        raise InputError("--sha256 takes 64 hexadecimal digits")
    store = Store.of(load_settings().ort)
    digest: str | None
    if os.path.lexists(target):
        digest = sha256_of(hashes.read_prereg_bytes(target))
        expected = set() if published else registered_hashes(target, digest, store.folder)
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
    return 0 if is_intact else 1
