"""Who may read which sheet, what an upload remembers, and row numbers in a table that has changed."""

import io
import json

import openpyxl
import pytest

from slopewise import SlopewiseError
from slopewise.state import State
from slopewise.tables.store import Store
from slopewise.views.kit.context import Context
from slopewise.views.shell.exposure import exposure
from slopewise.workspace import Workspace
from tests.views.visitor import Visitor

SHEETS = {"Open": 5, "Second": 6, "Salaries": 7}


class Server:
    """One store and one cache, and whoever is asking."""

    def __init__(self, folder, published=None):
        self.store, self.asking = Store(folder / "store", 10**7), "owner"
        self.workspace = Workspace(published, self.store, lambda: self.asking)

    def upload(self, content, name):
        return self.store.add([content], len(content), name, "owner", lambda upload: None)

    def visit(self, who, **keys):
        self.asking = who
        return Visitor(self.workspace, **keys)

    def rows(self, who, data, sheet=None):
        """The number of rows that someone gets, as a table or as new rows, or None if both are refused."""
        self.asking, options, counts = who, {"sheet": sheet} if sheet else {}, set()
        for read in (lambda source: source.read().frame, lambda source: source.cells(["x"], {}).frame):
            try:
                counts.add(len(read(self.workspace.sources.find(data, options))))
            except SlopewiseError as refusal:
                assert "Salaries" not in str([refusal.message, refusal.remedies]).replace(f"“{sheet}”", "")
                counts.add(None)
        (count,) = counts
        return count


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, count in SHEETS.items():
        sheet = book.create_sheet(name)
        for row in [("x", "y"), *((x, x * x % 5 + 0.5) for x in range(count))]:
            sheet.append(row)
    book["Salaries"].sheet_state = "hidden"
    book.save(file)
    return file.getvalue()


def as_released(upload):
    path = upload.path.with_name("record.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 1}))


@pytest.mark.parametrize("version", [1, 2])
def test_the_owners_address_opens_one_sheet_for_anyone_else(tmp_path, version):
    server = Server(tmp_path)
    upload = server.upload(workbook(), "book.xlsx")
    if version == 1:
        as_released(upload)
    owner = server.visit("owner", view="data").do(("data", upload.id))
    first = owner.state.data
    second = owner.do(("read.sheet", "Second")).state
    assert upload.id not in (first, second.data)
    assert exposure(server.workspace, second) == [
        "They can see and download all 6 rows and 2 columns of the sheet “Second” of book.xlsx.",
        "They cannot open its other sheets.",
    ]
    assert len(owner.do(("read.sheet", "Salaries")).screen.context.table) == 7

    assert [server.rows("reader", second.data, sheet) for sheet in (None, "Open", "Salaries")] == [6, None, None]
    assert [server.rows("reader", first, sheet) for sheet in (None, "Second")] == [5, None]
    reader = server.visit("reader", **dict(second.items))
    drawn = str([reader.screen.header, reader.blocks])
    assert not [secret for secret in (upload.id, "Salaries", "“Open”", "read.sheet") if secret in drawn]

    server.store.delete(upload.id, "owner")
    assert "was deleted" in str(server.visit("reader", data=second.data).blocks)
    assert [path.name for path in upload.path.parent.iterdir()] == ["record.json"]


def test_a_released_link_opens_visible_sheets_and_a_new_bare_id_only_the_first(tmp_path):
    server = Server(tmp_path)
    old, new = (server.upload(workbook(), "book.xlsx") for _ in range(2))
    as_released(old)
    assert [server.rows("owner", old.id, sheet) for sheet in SHEETS] == [5, 6, 7]
    assert [server.rows("reader", old.id, sheet) for sheet in SHEETS] == [5, 6, None]
    assert [server.rows("reader", new.id, sheet) for sheet in SHEETS] == [5, None, None]


def test_a_published_workbook_keeps_its_hidden_sheets(tmp_path):
    (tmp_path / "book.xlsx").write_bytes(workbook())
    server = Server(tmp_path, {"book": tmp_path / "book.xlsx"})
    assert [server.rows("reader", "book", sheet) for sheet in SHEETS] == [5, 6, None]


def test_new_rows_from_a_sheet_are_shared_as_that_sheet_alone(tmp_path):
    server = Server(tmp_path)
    upload = server.upload(workbook(), "book.xlsx")
    (name,) = server.visit("owner", view="predict", new=["sheet=Second", upload.id]).state.all("new")
    assert [server.rows("reader", name, sheet) for sheet in (None, "Open")] == [6, None]


def test_an_upload_remembers_its_sheet_and_its_answers(tmp_path):
    server = Server(tmp_path)
    upload = server.upload(workbook(), "book.xlsx")
    owner = server.visit("owner").do(("data", upload.id)).do(("read.sheet", "Second")).do(("read.missing", "4.5"))
    answered = owner.state
    assert Server(tmp_path).visit("owner").do(("data", upload.id)).state == answered
    assert owner.do(("read.sheet", "Open")).state.reading == ()
    server.visit("reader", data=answered.data).do(("read.missing", "0.5"))
    assert server.visit("owner", data=upload.id).do(("read.sheet", "Second")).state == answered


def test_another_encoding_respells_the_model(tmp_path):
    text = "koń,wzrost,płeć\n" + "".join(f"{x},{x * x % 7},{'żm'[x % 2]}\n" for x in range(12))
    (tmp_path / "a.csv").write_bytes(text.encode("cp1250"))
    keys = {"read.encoding": "cp1252", "formula": "wzrost ~ koñ", "where": '`p³eæ` == "¿"'}
    user = Visitor(Workspace({"a": tmp_path / "a.csv"}), **keys).do(("read.encoding", "cp1250"))
    assert (user.state.formula, user.state.get("where")) == ("wzrost ~ koń", 'płeć == "ż"')
    assert (user.screen.refused, user.screen.context.fit.nobs) == (False, 6)


@pytest.mark.parametrize("damage", ["{}", '{"version": 2, "na', "[]", '{"version": 2, "created": 3}'])
def test_a_damaged_upload_affects_only_itself_and_can_be_deleted(tmp_path, damage):
    server = Server(tmp_path)
    sound, damaged = (server.upload(b"x,y\n1,2\n2,5\n3,5\n", name) for name in ("a.csv", "b.csv"))
    damaged.path.with_name("record.json").write_text(damage)
    owner = server.visit("owner", data=sound.id, view="data")
    assert not owner.screen.refused
    assert sum("A damaged upload" in row[0] for row in owner.listing("uploads").rows) == 1
    assert "is damaged" in str(server.visit("owner", data=damaged.id).blocks)
    with pytest.raises(SlopewiseError, match="damaged"):
        server.store.delete(damaged.id, "reader")
    server.store.delete(damaged.id, "owner")
    assert (server.store.owned_by("owner"), damaged.path.exists()) == ([sound], False)


@pytest.mark.parametrize("picked", [{"exclude": "3"}, {"step": "exclude(3)"}, {"exclude": "3", "mark": "1"}], ids=str)
def test_row_numbers_hold_only_in_the_table_that_they_were_picked_in(tmp_path, picked):
    path, rows = tmp_path / "a.csv", ["1,1", "2,2", "3,30", "4,4", "5,5.5", "6,6"]
    path.write_text("\n".join(["x,y", *rows]))
    workspace = Workspace({"a": path})
    user = Visitor(workspace, formula="y ~ x")
    link = State.from_address(user.do(user.link(**picked)).screen.address)
    path.write_text(path.read_text())
    assert Context(workspace, link).fit.nobs == 5

    path.write_text("\n".join(["x,y", "0,0", *rows]))
    for reader in (Visitor(workspace, **dict(link.items)), user.do(("se", "HC3"))):
        assert "a.csv is not the table in which these rows were picked" in reader.said
        assert (reader.screen.context.fit.nobs, reader.screen.context.marked) == (7, ())
    anyway = next(button for button in reader.screen.notices[0].buttons if button.label == "Use the same row numbers")
    assert reader.do(("remedy", anyway.href)).screen.context.fit.nobs == 6
    assert Visitor(workspace, formula="y ~ x", **picked).screen.context.fit.nobs == 6
