import os

import pytest

from hakotui.base.storage import append_records, data_folder, make_folder, write_atomically
from hakotui.config.settings import OrtSettings
from hakotui.ort.trials.store import Store

WRITERS = [
    lambda path: append_records(path, {}),
    lambda path: write_atomically(path, b""),
    make_folder,
]
FOLDERS = {
    "data/hakotui": data_folder,
    "trials": lambda: Store.of(OrtSettings(folder="trials")).folder,
}


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize("name", FOLDERS)
def test_a_new_folder_is_private(own_folders, name, write):
    write(FOLDERS[name]() / "deep" / "file")
    assert (own_folders / name).stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("name", FOLDERS)
def test_an_open_folder_is_closed_by_its_first_use(own_folders, name):
    (own_folders / name).mkdir(0o755, parents=True)
    assert FOLDERS[name]().stat().st_mode & 0o777 == 0o700


def test_a_report_elsewhere_keeps_the_usual_permissions(own_folders):
    assert not data_folder().exists()
    write_atomically(own_folders / "out/report.md", b"")
    assert (own_folders / "out").stat().st_mode & 0o777 == 0o755
