from slopewise.explain.numbers import fixed
from slopewise.views.kit.blocks import Listing
from slopewise.views.kit.inline import (
    code,
    explained,
    has_link,
    join,
    link,
    plain_text,
    strong,
    visible_parts,
    without_links,
)


def test_other_formats_come_from_the_parts_and_users_text_stays_text():
    typed = '<a href="x">&amp;</a>'
    cell = join(strong(link(typed, "?mark=1")), explained("p", "A meaning"), code(typed), between=" ")
    assert plain_text(cell) == f"{typed} p {typed}"
    assert (has_link(cell), has_link(code(typed)), has_link(typed)) == (True, False, False)
    assert without_links(cell, keep_words=True) == join(
        strong(typed), explained("p", "A meaning"), code(typed), between=" "
    )
    assert plain_text(without_links(cell, keep_words=False)) == f" p {typed}"


def test_cells_keep_their_values_and_only_real_numbers_are_set_right():
    cell = strong(fixed(-1 / 3, 2))
    assert [part.value for part in visible_parts(cell)] == [-1 / 3]
    assert Listing([], [["a", "12", "", "b"], ["c", "3.5", cell, "d"]]).left_columns == 2
