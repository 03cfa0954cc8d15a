import pytest

from slopewise.errors import Question

ROWS = "North,12,2.5\nSouth,30,1.25\nNorth,7,4.75\nWest,45,10.5\n"
NUMBERS = "1,5,36,61\n2,7,42,75\n3,1,22,34\n4,2,20,30\n"
QUESTIONS = {"Q1": "How tasty was it?", "Q2": "How old are you?", "Q3": "Rate it from 0 to 100"}
IMPORT_IDS = ",".join(f'"{{""ImportId"":""QID{number}""}}"' for number in range(4)) + "\n"


@pytest.mark.parametrize(
    "title",
    [
        "Sales report,Q1 2024,Confidential",
        "Sales by region, first quarter, draft",
        "Acme Ltd,2024-01-05,Draft",
        "Sales,North,Draft\n",
        "Author:,Ann,Lee",
        "Sales by region,in euros,",
    ],
)
def test_a_title_as_wide_as_the_table_is_skipped(read, title):
    frame = read(f"{title}\nregion,units,price\n{ROWS}").frame
    assert (list(frame), len(frame), frame.attrs.get("units")) == (["region", "units", "price"], 4, None)


@pytest.mark.parametrize(
    ("content", "header", "names"),
    [
        ("Sales,Spring,Draft\nregion,units,price\n" + ROWS, "2", ["region", "units", "price"]),
        ("People,mid,late\ncountry,2019,2020\n" + ROWS, "2", ["country", "2019", "2020"]),
        ("Sales,Draft\n\nname,score\nBob,1\nCy,2\n", "3", ["name", "score"]),
        ("x,\n1,2\n3,4\n5,7\n", "1", ["x", "column_2"]),
        ("name,\nAnn,Oslo\nBob,Rome\nCy,Lima\n", "1", ["name", "column_2"]),
    ],
)
def test_a_doubt_between_rows_is_asked_about(read, options_of, content, header, names):
    with pytest.raises(Question) as asked:
        read(content)
    assert {"header": header} in map(options_of, asked.value.remedies)
    assert list(read(content, header=header).frame) == names


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("name,,score\nAnn,Oslo,<1\nBob,Rome,2\nCy,Lima,3\n", ["name", "column_2", "score"]),
        ("name,,score,age\nAnn,Oslo,absent,31\nBob,Rome,2,40\nCy,Lima,3,22\n", ["name", "column_2", "score", "age"]),
        ("x,,z\nm,kg,s\n1,2,3\n4,5,7\n2,2,9\n", ["x", "column_2", "z"]),
        ("name,\nAnn,Oslo\nBob,Rome\nCy,Oslo\n", ["name", "column_2"]),
        ("country,2019,2020\nPeru,secret,3\nChad,2,4\nMali,5,6\n", ["country", "2019", "2020"]),
    ],
)
def test_a_header_is_not_passed_over_for_a_fuller_row(read, content, names):
    frame = read(content, {f"kind.{name}": "text" for name in names}).frame
    assert (list(frame), len(frame)) == (names, 3)


@pytest.mark.parametrize("first", ["<0.1,<0.1", "<0.1,>50", "ND,<LOD", "absent,absent", "<0.1,", "absent,"])
def test_a_first_row_of_bounds_or_slips_is_data(read, first):
    frame = read(f"lead,zinc\n{first}\n0.5,3\n0.7,9\n1.2,4\n", {"kind.lead": "text", "kind.zinc": "text"}).frame
    assert frame.lead.tolist() == [first.split(",")[0], "0.5", "0.7", "1.2"]


@pytest.mark.parametrize("units", ["mg/L,°C", "inches,pounds", "(a.u.),[count]", "%,kg ha-1"])
def test_units_are_known_by_their_spelling(read, units):
    frame = read(f"Plant height,Grain yield\n{units}\n0.5,3\n0.7,9\n").frame
    assert list(frame.attrs["units"].values()) == [unit.strip("()[]") for unit in units.split(",")]
    assert len(frame) == 2


def test_other_words_below_the_header_are_asked_about(read):
    content = "depth,crop\nfathoms,bushels\n0.5,3\n0.7,9\n"
    with pytest.raises(Question, match="row 1 or row 2"):
        read(content)
    with pytest.raises(Question, match="units="):
        read(content, header="1")
    assert read(content, units="skip").frame.attrs["units"] == {"depth": "fathoms", "crop": "bushels"}


@pytest.mark.parametrize("third_row", ["", IMPORT_IDS])
def test_a_survey_s_questions_become_labels(read, third_row):
    frame = read(f"id,Q1,Q2,Q3\nid,{','.join(QUESTIONS.values())}\n{third_row}{NUMBERS}").frame
    assert frame.attrs["labels"] == QUESTIONS
    assert "units" not in frame.attrs
    assert frame.Q3.tolist() == [61, 75, 34, 30]


@pytest.mark.parametrize("remark", ["", "ok"])
def test_a_column_may_lack_a_label(read, remark):
    frame = read(f"h,w,remark\nHeight at birth,Weight at birth,{remark}\n50,3.5,ok\n48,3.1,late\n52,4,ok\n").frame
    assert (frame.attrs["labels"]["w"], frame.h.tolist()) == ("Weight at birth", [50, 48, 52])


def test_labels_may_be_followed_by_units(read):
    frame = read("h,w\nHeight at birth,Weight at birth\ncm,kg\n50,3.5\n48,3.1\n52,4\n").frame
    assert (frame.attrs["labels"]["w"], frame.attrs["units"]["w"], len(frame)) == ("Weight at birth", "kg", 3)


@pytest.mark.parametrize(
    "header",
    [
        ",Before,,After,\nid,mean,sd,mean,sd",
        "id,Before,,After,\n,mean,sd,mean,sd",
        "id,Before,Before,After,After\nid,mean,sd,mean,sd",
        ",Before,Before,After,After\nid,mean,sd,mean,sd",
        ",Before,Before,After,After\n,mean,sd,mean,sd\nid,,,,",
        "A trial of soup,,,,\nid,Before,,After,\n,mean,sd,mean,sd",
    ],
)
def test_merged_groups_join_their_columns_names(read, header):
    frame = read(f"{header}\n1,5,2,6,3\n2,7,1,9,2\n3,4,2,8,1\n").frame
    assert list(frame) == ["id", "Before mean", "Before sd", "After mean", "After sd"]
    assert frame["After mean"].tolist() == [6, 9, 8]


def test_groups_may_have_two_levels(read):
    header = ",Men,,,,Women,,,\n,Before,,After,,Before,,After,\nid" + ",mean,sd" * 4
    frame = read(f"{header}\n1,5,2,6,3,1,2,3,4\n2,7,1,9,2,5,6,7,8\n3,4,2,8,1,9,9,9,9\n").frame
    assert list(frame)[1::3] == ["Men Before mean", "Men After sd", "Women After mean"]
    assert len(frame) == 3


@pytest.mark.parametrize(
    "content",
    [
        "a,b\n0,1\n1,0\n0,0\n0,0\n0,0\n1,1\n",
        "a,b\n0,1\n1,0\n0,1\n1,0\n0,0\n2,2\n",
        "g,a,b\nx,0,100\ny,100,0\nx,0,0\ny,0,0\nx,100,100\n",
        "a,b\n0,1\n1,0\n0,0\n0,0\n0,0\n1,\n",
        *(
            f"name,score\nAnn,1\nBob,5\nCy,2\n{last}\n"
            for last in ["Dee", "Dee,", "Juan de la Cruz,", "Anna Maria van der Berg,\nEve,"]
        ),
        "time,score\nday: 1,1\nday: 2,5\nday: 3,\n",
    ],
)
def test_a_last_row_is_data_without_strong_evidence(read, content):
    assert len(read(content).frame) == content.count("\n") - 1


@pytest.mark.parametrize("note", ["Source: a ledger,\nONS,", "Scores were checked twice", "\nDraft", "* late,"])
def test_notes_go_and_the_name_above_them_stays(read, note):
    assert read(f"name,score\nAnn,1\nBob,5\nDee,\n{note}\n").frame.name.tolist() == ["Ann", "Bob", "Dee"]
