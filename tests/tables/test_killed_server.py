"""A real server is killed at each stage of an upload, and the next one starts on what it left."""

import http.client
import json
import multiprocessing
from contextlib import closing, contextmanager

from slopewise.tables.store import Store
from tests.tables.stalling_server import STAGES, serve

CONTENT = b"x,y\n" + b"1,2\n2,5\n3,5\n" * 2000


@contextmanager
def server_stalling_at(stage, folder):
    # Where processes come from a fork server, it imports the app once for them all.
    multiprocessing.set_forkserver_preload([serve.__module__])
    ours, theirs = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.Process(target=serve, args=(stage, folder, theirs))
    process.start()
    theirs.close()

    def next_message():
        assert ours.poll(120), stage
        return ours.recv()

    try:
        with closing(http.client.HTTPConnection("127.0.0.1", int(next_message()), timeout=120)) as connection:
            try:
                yield connection, next_message
            finally:
                # Before the connection closes, so that the server has no chance to tidy up.
                process.kill()
    finally:
        process.kill()
        process.join()


def names_in(folder, pattern):
    return {path.name for path in folder.glob(pattern)}


def test_a_kill_at_any_stage_loses_no_finished_upload_and_no_room(tmp_path):
    store, finished = Store(tmp_path, 10**9), set()
    for stage in (*STAGES, "still sending", "idle"):
        with server_stalling_at(stage, tmp_path) as (connection, next_message):
            assert names_in(tmp_path, "uploads/*") == names_in(tmp_path, "owners/*/*") == finished, stage
            assert not names_in(tmp_path, "arriving/*"), stage
            assert all(store.get(upload_id).path.read_bytes() == CONTENT for upload_id in finished), stage

            connection.request("POST", "/upload?name=whole.csv", CONTENT)
            finished.add(json.load(connection.getresponse())["id"])
            if stage == "still sending":
                connection.request("POST", "/upload?name=a.csv", CONTENT[:100], {"Content-Length": len(CONTENT)})
            elif stage in STAGES:
                connection.request("POST", "/upload?name=stall.csv", CONTENT)
                assert next_message() == stage
                (arriving,) = names_in(tmp_path, "arriving/*")
                before = set(tmp_path.rglob("*"))
                store.recover()
                assert set(tmp_path.rglob("*")) == before, f"Another worker touched a live upload: {stage}"
                if stage == "listed":
                    finished.add(arriving)
