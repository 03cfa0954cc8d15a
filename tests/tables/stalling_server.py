"""The real app under waitress, which stalls for good at one stage of storing a file called stall.csv.

It sends its port, and then the stage's name once it is there.
"""

import os
import re
import sys
import threading

import waitress

from slopewise.server.app import create_app
from slopewise.tables.store import Store

# A stage is just before an audited operation on a path, or the store's request for more of the body.
STAGES = {
    "locked": r"os.mkdir .*uploads/upload-\w+",
    "folder made": r"open .*/original",
    "half written": r"body .*",
    "written": r"open .*\.draft",
    "record drafted": r"os.rename .*\.draft",
    "record written": r"open .*/record.json",
    "read": r"open .*owners/\w+/upload-\w+",
    "listed": r"os.remove .*arriving/upload-\w+",
}


def serve(stage, folder, pipe):
    os.environ.update(SLOPEWISE_DATA_FOLDER=str(folder), SLOPEWISE_REQUIRE_KEY="off")
    add, watching = Store.add, threading.Event()

    def watch(event, arguments):
        if watching.is_set() and event.startswith(("os.", "open", "body")) and arguments:
            path = str(arguments[0]).replace("\\", "/")
            if re.fullmatch(STAGES[stage], f"{event} {path}"):
                pipe.send(stage)
                threading.Event().wait()

    def halves(content):
        yield content[: len(content) // 2]
        sys.audit("body", "")
        yield content[len(content) // 2 :]

    def watched_add(store, chunks, size, name, *others):
        if name == "stall.csv":
            chunks = halves(b"".join(chunks))
            watching.set()
        return add(store, chunks, size, name, *others)

    Store.add = watched_add
    sys.addaudithook(watch)
    server = waitress.create_server(create_app().server, host="127.0.0.1", port=0)
    pipe.send(server.effective_port)
    server.run()
