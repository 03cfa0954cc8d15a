from slopewise.views.kit.inline import code, explained, has_link, join, link, plain_text, strong, without_links


def test_other_formats_come_from_the_parts_and_users_text_stays_text():
    typed = '<a href="x">&amp;</a>'
    cell = join(strong(link(typed, "?mark=1")), explained("p", "A meaning"), code(typed), between=" ")
    assert plain_text(cell) == f"{typed} p {typed}"
    assert (has_link(cell), has_link(code(typed)), has_link(typed)) == (True, False, False)
    assert without_links(cell, keep_words=True) == join(
        strong(typed), explained("p", "A meaning"), code(typed), between=" "
    )
    assert plain_text(without_links(cell, keep_words=False)) == f" p {typed}"
