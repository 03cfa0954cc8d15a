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
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def visitor(browser, url, server_folder):
    """Makes dashboards, each in a browser of its own. None may meet an error or reach outside the server."""
    log, opened = server_folder / "server.log", []
    logged = len(log.read_text())

    def new(address=url, width=1440, height=900, **options):
        page = browser.new_context(viewport={"width": width, "height": height}, **options).new_page()
        opened.append(Dashboard(page, address))
        return opened[-1]

    yield new
    for dashboard in opened:
        dashboard.page.context.close()
        origin = "/".join(dashboard.url.split("/")[:3])
        assert dashboard.errors == []
        assert [request for request in dashboard.requests if not request.startswith((origin, "data:", "blob:"))] == []
    assert 'File "' not in log.read_text()[logged:]


@pytest.fixture
def app(visitor):
    return visitor()
