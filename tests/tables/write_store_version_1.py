"""Write store_version_1 with the code of release 0.1.0, which has to be first on the path:

git worktree add ../released 87869a6 && PYTHONPATH=../released python tests/tables/write_store_version_1.py
"""

import io
import os
import shutil
from multiprocessing import Process
from pathlib import Path

import openpyxl

from slopewise.tables.store import FORMAT_VERSION, Store

FOLDER = Path(__file__).with_name("store_version_1")
ROWS = [("x", "y"), (1, 2.5), (2, 4.5), (3, 5.5), (4, 9.5)]
TEXT = "".join(f"{x},{y}\n" for x, y in ROWS).encode()


def add(name, owner, content=TEXT):
    return Store(FOLDER, 10**6).add([content], len(content), name, owner, lambda upload: None)


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in ROWS:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def die_while_receiving():
    Store(FOLDER, 10**6).add(map(os._exit, [1]), len(TEXT), "partial.csv", "bo", lambda upload: None)


def die_before_listing():
    Store(FOLDER, 10**6).add([TEXT], len(TEXT), "unlisted.csv", "bo", lambda upload: os._exit(1))


if __name__ == "__main__":
    assert FORMAT_VERSION == 1
    shutil.rmtree(FOLDER, ignore_errors=True)
    add("Größen.csv", "ann")
    add("book.xlsx", "ann", workbook())
    add("sales.csv", "bo")
    Store(FOLDER, 10**6).delete(add("deleted.csv", "bo").id, "bo")
    for death in (die_while_receiving, die_before_listing):
        worker = Process(target=death)
        worker.start()
        worker.join()
