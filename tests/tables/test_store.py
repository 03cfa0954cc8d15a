import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from slopewise.errors import SlopewiseError
from slopewise.tables.store import Store, is_upload_id
from slopewise.workspace import Workspace
from tests.views.visitor import Visitor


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


def test_recovery_leaves_a_live_upload_and_the_ids_of_sheets(tmp_path):
    store = Store(tmp_path, 10**6)
    sheet = store.sheet_id(add(store), "Second")

    def chunks():
        yield b"x\n"
        Store(tmp_path, 10**6).recover()
        yield b"1\n"

    live = store.add(chunks(), 4, "live.csv", "bo", lambda upload: Store(tmp_path, 10**6).recover())
    assert (live.path.read_bytes(), store.owned_by("bo"), store.get(sheet).sheet) == (b"x\n1\n", [live], "Second")
    assert list((tmp_path / "arriving").iterdir()) == []


def test_no_upload_is_lost_to_workers_that_keep_recovering(tmp_path):
    store = Store(tmp_path, 10**7)
    with ThreadPoolExecutor(6) as pool:
        jobs = [pool.submit(job, store) for _ in range(60) for job in (add, Store.recover)]
    added = {upload for job in jobs if (upload := job.result())}
    assert len(added) == 60
    assert set(store.owned_by("ann")) == added


def test_recovery_keeps_an_upload_that_lost_its_record_or_its_listing(tmp_path):
    store = Store(tmp_path, 10**6)
    unrecorded, unlisted = add(store), add(store)
    unrecorded.path.with_name("record.json").unlink()
    next(tmp_path.glob(f"owners/*/{unlisted.id}")).unlink()
    store.recover()
    listed = {upload.id: upload.name for upload in store.owned_by("ann")}
    assert listed == {unrecorded.id: "A damaged upload", unlisted.id: "sales.csv"}
    store.delete(unrecorded.id, "ann")
    assert (unrecorded.path.exists(), unlisted.path.exists()) == (False, True)


@pytest.fixture
def released(tmp_path):
    return Path(__file__).with_name("store_version_1").copy(tmp_path / "store")


def test_a_released_store_opens_lists_and_deletes(released):
    store = Store(released, 10**6)
    store.recover()
    owned = {owner: store.owned_by(owner) for owner in ("ann", "bo")}
    assert {owner: [upload.name for upload in uploads] for owner, uploads in owned.items()} == {
        "ann": ["book.xlsx", "Größen.csv"],
        "bo": ["unlisted.csv", "sales.csv"],
    }
    for owner, uploads in owned.items():
        for upload in uploads:
            table = Visitor(Workspace(store=store), data=upload.id).screen.context.table
            assert table.frame.to_dict("list") == {"x": [1, 2, 3, 4], "y": [2.5, 4.5, 5.5, 9.5]}
            store.delete(upload.id, owner)
        assert store.owned_by(owner) == []
    homes = list((released / "uploads").iterdir())
    assert len(homes) >= 5
    for home in homes:
        assert [path.name for path in home.iterdir()] == ["record.json"]
        with pytest.raises(SlopewiseError, match="was deleted"):
            store.get(home.name)


def test_a_store_that_seems_full_first_takes_back_lost_room(released):
    sizes = [original.stat().st_size + 8192 for original in released.glob("uploads/*/original")]
    store = Store(released, sum(sizes))
    add(store)
    with pytest.raises(SlopewiseError, match="no room"):
        add(store)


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
