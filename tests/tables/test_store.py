import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from slopewise.errors import SlopewiseError
from slopewise.tables.store import Store, is_upload_id


def add(store, content=b"x\n1\n", owner="ann", name="sales.csv"):
    return store.add([content], len(content), name, owner, lambda upload: None)


def test_an_upload_survives_a_restart_and_is_listed_for_its_owner_alone(tmp_path):
    upload = add(Store(tmp_path, 10**6), owner="ann's secret", name="C:\\docs\\..\\sales\n.csv")
    store = Store(tmp_path, 10**6)
    assert is_upload_id(upload.id)
    assert (upload.name, store.get(upload.id).path.read_bytes()) == ("sales.csv", b"x\n1\n")
    assert (store.owned_by("ann's secret"), store.owned_by("bo")) == ([upload], [])
    assert "secret" not in upload.path.with_name("record.json").read_text()


def test_only_the_owner_deletes_and_the_link_then_says_so(tmp_path):
    store = Store(tmp_path, 10**6)
    upload = add(store)
    with pytest.raises(SlopewiseError, match="Only the browser"):
        store.delete(upload.id, "bo")
    store.delete(upload.id, "ann")
    with pytest.raises(SlopewiseError, match="was deleted"):
        store.get(upload.id)
    assert store.owned_by("ann") == []
    assert [path.read_text() for path in upload.path.parent.iterdir()] == ['{"version": 2, "deleted": true}']


@pytest.mark.parametrize("text", ["upload-" + "0" * 32, "../access-key", "", "upload-" + "0" * 32 + "\n", "/", "\0"])
def test_no_other_id_reaches_anything(tmp_path, text):
    with pytest.raises(SlopewiseError, match="no such upload"):
        Store(tmp_path, 10**6).get(text)


def test_a_full_store_refuses_and_evicts_nothing_even_in_a_race(tmp_path):
    first = add(Store(tmp_path, 350_000), b"x" * 100_000)

    def attempt(_):
        try:
            add(Store(tmp_path, 350_000), b"x" * 100_000)
        except SlopewiseError as error:
            return error.message
        return None

    refusals = [message for message in ThreadPoolExecutor(8).map(attempt, range(8)) if message]
    assert len(refusals) >= 6
    assert all("no room" in message for message in refusals)
    assert len(list((tmp_path / "uploads").iterdir())) == 9 - len(refusals)
    assert first.path.stat().st_size == 100_000


def test_what_a_dead_worker_left_is_cleared_but_old_uploads_stay(tmp_path):
    store = Store(tmp_path, 10**6)
    old, broken = add(store), add(store)
    broken.path.with_name("record.json").unlink()
    for upload in (old, broken):
        os.utime(upload.path, (0, 0))
    add(store)
    assert (old.path.exists(), broken.path.exists()) == (True, False)


def test_version_1_opens_and_a_later_one_is_refused(tmp_path):
    home = tmp_path / "uploads" / ("upload-" + "a" * 32)
    home.mkdir(parents=True)
    record = {"version": 1, "name": "a.csv", "size": 4, "created": "2026-01-02T03:04:05+00:00", "owner": "0" * 64}
    (home / "record.json").write_text(json.dumps(record))
    (home / "original").write_text("x\n1\n")
    assert Store(tmp_path, 0).get(home.name).name == "a.csv"
    (home / "record.json").write_text('{"version": 3}')
    with pytest.raises(SlopewiseError, match="later release"):
        Store(tmp_path, 0).get(home.name)
