import pytest
from playwright.sync_api import sync_playwright

from tests.browser.harness import Dashboard, launch, running


@pytest.fixture(scope="session")
def server_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="session")
def url(server_folder):
    with running(server_folder) as address:
        yield address


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="session")
def browser(playwright):
    return launch(playwright, shell=True)


@pytest.fixture(scope="session")
def spare():
    """The page that tests hand on to one another. Loading one takes several times as long as most tests do."""
    return []


@pytest.fixture
def visitor(browser, url, server_folder, spare):
    """Makes dashboards, each in a browser of its own. None may meet an error or reach outside the server."""
    log, opened, usual = server_folder / "server.log", [], []
    logged = len(log.read_text())

    def new(address=url, width=1440, height=900, **options):
        viewport, plain = {"width": width, "height": height}, address == url and not options
        if plain and spare:
            dashboard = spare.pop()
            dashboard.page.set_viewport_size(viewport)
        else:
            dashboard = Dashboard(browser.new_context(viewport=viewport, **options).new_page(), address)
        opened.append(dashboard)
        usual.extend([dashboard] * plain)
        return dashboard

    yield new
    faults = []
    for dashboard in opened:
        origin = "/".join(dashboard.url.split("/")[:3])
        faults += dashboard.errors
        faults += [request for request in dashboard.requests if not request.startswith((origin, "data:", "blob:"))]
        if dashboard in usual and not spare and not faults and dashboard.forget():
            spare.append(dashboard)
        else:
            dashboard.page.context.close()
    assert faults == []
    assert 'File "' not in log.read_text()[logged:]


@pytest.fixture
def app(visitor):
    return visitor()
