"""The page's half of the queue, and addresses that stay short."""

import time

from slopewise.long_values import LONGEST_ADDRESS
from slopewise.server.queueing import PLACE, TICKET
from slopewise.state import write_row_ids

CALLBACK = "**/_dash-update-component*"


def test_a_queued_click_shows_its_place_and_comes_back_with_its_ticket(app):
    places, tickets = [3], []

    def queue(route):
        tickets.append(route.request.headers[TICKET.lower()])
        if places:
            return route.fulfill(status=202, headers={TICKET: "12.5", PLACE: str(places[0])})
        return route.continue_()

    app.open().page.route(CALLBACK, queue)
    app.field("Effects").get_by_text("Interaction").click(force=True)
    assert "number 3 in the queue" in app.text("#queued")
    places[0] = 1
    app.page.wait_for_selector("#queued:has-text('next in the queue')")
    places.clear()
    app.page.wait_for_selector("#queued", state="detached")
    assert ("*" in app.settle().formula, tickets[:2]) == (True, ["", "12.5"])


def test_a_request_that_is_overtaken_is_closed(app):
    page, held = app.open().page, []
    page.route(CALLBACK, lambda route: route.continue_() if held else held.append(route))
    app.field("Effects").get_by_text("Interaction").click(force=True)
    deadline = time.monotonic() + 30
    while not held and time.monotonic() < deadline:
        page.wait_for_timeout(20)
    with page.expect_event("requestfailed", lambda request: request == held[0].request):
        app.field("Transform displ").get_by_text("log").click(force=True)
    assert app.settle().formula == "hwy ~ log(displ) * drv"
    assert page.locator("#offline").count() == 0


def test_thousands_of_excluded_rows_leave_the_address_short(app):
    rows = write_row_ids(range(1, 9000, 3))
    app.open(data="diamonds").page.evaluate("rows => slopewise.go(`?data=diamonds&exclude=${rows}`)", rows)
    app.page.wait_for_url("**long.exclude=**")
    assert app.settle().text("#rows-used") == "50,940 of 53,940"
    assert len(app.follow("Predict").page.url) < LONGEST_ADDRESS
    app.page.reload()
    assert app.settle().text("#rows-used") == "50,940 of 53,940"
    link = app.press("Export").page.get_by_role("link", name="CSV").last.evaluate("link => link.href")
    assert len(link) < LONGEST_ADDRESS
    assert app.page.request.get(link).text().count("\n") == 1 + 50_940
    assert len(app.press("Close").press("Share").page.input_value("#share-link")) < LONGEST_ADDRESS
    assert "This server does not have it" in app.press("Close").go(**{"long.exclude": "0" * 32}).text("#notices")
