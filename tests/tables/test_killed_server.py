"""A real server is killed at each stage of an upload, and the next one starts on what it left."""

import http.client
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

from slopewise.tables.store import Store
from tests.tables.stalling_server import STAGES

CONTENT = b"x,y\n" + b"1,2\n2,5\n3,5\n" * 2000


@contextmanager
def server_stalling_at(stage, folder):
    environment = {**os.environ, "SLOPEWISE_DATA_FOLDER": str(folder), "SLOPEWISE_REQUIRE_KEY": "off"}
    command = [sys.executable, "-m", "tests.tables.stalling_server", stage]
    with (
        subprocess.Popen(command, cwd=Path(__file__).parents[2], env=environment, stdout=subprocess.PIPE) as process,
        ThreadPoolExecutor(1) as reader,
    ):

        def next_line():
            return reader.submit(process.stdout.readline).result(timeout=120).decode().strip()

        try:
            with closing(http.client.HTTPConnection("127.0.0.1", int(next_line()), timeout=120)) as connection:
                try:
                    yield connection, next_line
                finally:
                    # Before the connection closes, so that the server has no chance to tidy up.
                    process.kill()
        finally:
            process.kill()


def names_in(folder, pattern):
    return {path.name for path in folder.glob(pattern)}


def test_a_kill_at_any_stage_loses_no_finished_upload_and_no_room(tmp_path):
    store, finished = Store(tmp_path, 10**9), set()
    for stage in (*STAGES, "still sending", "idle"):
        with server_stalling_at(stage, tmp_path) as (connection, next_line):
            assert names_in(tmp_path, "uploads/*") == names_in(tmp_path, "owners/*/*") == finished, stage
            assert not names_in(tmp_path, "arriving/*"), stage
            assert all(store.get(upload_id).path.read_bytes() == CONTENT for upload_id in finished), stage

            connection.request("POST", "/upload?name=whole.csv", CONTENT)
            finished.add(json.load(connection.getresponse())["id"])
            if stage == "still sending":
                connection.request("POST", "/upload?name=a.csv", CONTENT[:100], {"Content-Length": len(CONTENT)})
            elif stage in STAGES:
                connection.request("POST", "/upload?name=stall.csv", CONTENT)
                assert next_line() == stage
                (arriving,) = names_in(tmp_path, "arriving/*")
                before = set(tmp_path.rglob("*"))
                store.recover()
                assert set(tmp_path.rglob("*")) == before, f"Another worker touched a live upload: {stage}"
                if stage == "listed":
                    finished.add(arriving)
