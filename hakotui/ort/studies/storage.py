"""Storing frozen studies, and finding one again by its plan or its id."""

import os
import re
from pathlib import Path

from hakotui.base.errors import InputError, describe_os_error
from hakotui.base.json_text import json_bytes, read_json
from hakotui.base.limits import MEBIBYTE
from hakotui.base.messages import clauses, msg
from hakotui.base.storage import check_format, make_folder, write_atomically
from hakotui.base.values import as_mapping
from hakotui.ort.prereg.model import path_key
from hakotui.ort.studies.frozen import FORMAT, FrozenStudy, changes
from hakotui.ort.studies.plan import PlanFile, read_plan
from hakotui.ort.studies.study import Study, studies_folder
from hakotui.ort.trials.store import Store

_FILE = "study.json"
_LARGEST = 256 * MEBIBYTE


def keep(store: Store, frozen: FrozenStudy) -> Study:
    """If another process froze the same plan meanwhile, its file is the one that stands."""
    study = Study(store, frozen)
    data = json_bytes(frozen.model_dump(), indent=True)
    if len(data) > _LARGEST:
        raise InputError(
            msg("the conversations come to more than 256 MiB; split the plan"), frozen.path
        )
    try:
        make_folder(study.folder)
    except OSError as error:
        raise InputError(
            msg("cannot be written: {cause}", cause=describe_os_error(error)), study.folder
        ) from None
    with study.held():
        if not os.path.lexists(study.folder / _FILE):
            if frozen.terms:  # a copy, for checking the hash with sha256sum
                write_atomically(study.folder / "terms.json", frozen.terms.as_bytes())
            write_atomically(study.folder / _FILE, data)
    return _read(store, study.folder / _FILE)


def study_files(store: Store) -> set[Path]:
    return set(studies_folder(store).glob(f"*/{_FILE}"))


def all_studies(store: Store) -> tuple[list[Study], list[InputError]]:
    """Newest first. One damaged study does not hide the others."""
    studies, problems = [], []
    for path in sorted(study_files(store)):
        try:
            studies.append(_read(store, path))
        except InputError as error:
            problems.append(error)
    return sorted(studies, key=lambda study: study.frozen.at, reverse=True), problems


def namesakes_of(study: Study) -> list[Study]:
    """Other studies with its name or its conversations, of which a reader should be told."""
    contents = set(study.frozen.digests[1:])
    return [
        other
        for other in all_studies(study.store)[0]
        if other.id != study.id
        and (other.plan.name == study.plan.name or set(other.frozen.digests[1:]) == contents)
    ]


def study_of(store: Store, file: PlanFile) -> Study | None:
    """The plan's study, if it is frozen. Raises an `InputError` if the plan has changed since."""
    studies, problems = all_studies(store)
    # By its files alone: a study keeps its terms, whatever the config has come to say.
    if own := [study for study in studies if study.frozen.digests == file.digests]:
        return own[-1]
    for study in studies:
        if study.frozen.path == path_key(file.path):
            problem = msg(
                "changed since it was frozen as {study}: {changes}; "
                "restore it, or save it under another name as a new study",
                study=study.id,
                changes=clauses(changes(study.frozen, file)[:6]),
            )
            raise InputError(problem, file.path)
    if problems:  # it may be this plan's
        raise problems[0]
    return None


def open_study(store: Store, target: Path) -> Study:
    """By the path of its plan, or by its id."""
    by_id = studies_folder(store) / target.name / _FILE
    if re.fullmatch("[0-9a-f]{10}", str(target)) and os.path.lexists(by_id):
        return _read(store, by_id)
    if study := study_of(store, read_plan(target)):
        return study
    raise InputError(msg("has not been run; start it with `hakotui ort study run`"), target)


def _read(store: Store, path: Path) -> Study:
    document = as_mapping(read_json(path, _LARGEST))
    check_format(document, FORMAT, path)
    try:
        return Study(store, FrozenStudy.model_validate(document))
    except ValueError:
        raise InputError(msg("damaged; restore the file from a backup"), path) from None
