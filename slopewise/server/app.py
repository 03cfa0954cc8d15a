"""The app factory."""

import mimetypes
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

import pandas as pd
from dash import Dash

from slopewise.callbacks import gestures, later, navigation
from slopewise.components.shell import INDEX, shell
from slopewise.errors import SlopewiseError
from slopewise.long_values import LongValues
from slopewise.server.addresses import is_loopback
from slopewise.server.compression import install_compression
from slopewise.server.guards import install_guards, is_guest, owner_id
from slopewise.server.queueing import install_queue
from slopewise.server.routes import install_routes
from slopewise.server.settings import Settings
from slopewise.server.uploads import install_uploads
from slopewise.stats.linalg.row_blocks import one_blas_thread
from slopewise.tables.bundled import catalogue, load_bundled
from slopewise.tables.store import Store
from slopewise.views.shell.dry_run import dry_run_lessons
from slopewise.workspace import Workspace

# Windows takes types from its registry, where .js may be text/plain. A browser would then refuse to run it.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".woff2": "font/woff2"}


def create_app(
    settings: Settings | None = None, host: str | None = None, frames: Mapping[str, pd.DataFrame] | None = None
) -> Dash:
    """`host` is the address listened on, where that is known. `frames` are offered ahead of the settings' files."""
    settings = settings or Settings.from_environment()
    store = Store(settings.data_folder, settings.store_bytes)
    store.recover()
    lessons = [path for path in settings.publish if path.suffix == ".toml"]
    tables = _published([path for path in settings.publish if path not in lessons])
    published = {**(frames or {}), **tables}
    # No browser is asking yet, so the dry run has a workspace without an owner.
    dry_run_lessons(Workspace(published, store, lesson_files=lessons), [path.stem for path in lessons])
    workspace = Workspace(
        published, store, owner_id, lessons, LongValues(settings.data_folder, settings.store_bytes // 10)
    )
    workspace.sources.is_guest = is_guest
    for suffix, kind in _TYPES.items():
        mimetypes.add_type(kind, suffix)
    app = Dash(
        "slopewise",
        title="Slopewise",
        update_title="",
        assets_folder=str(files("slopewise.assets")),
        index_string=INDEX,
        url_base_pathname=settings.prefix,
        suppress_callback_exceptions=True,
        # Unless told, Dash lets an environment variable turn this on.
        enable_mcp=False,
    )
    app.layout = shell()
    navigation.register(app, workspace)
    later.register(app, workspace)
    gestures.register(app)
    install_compression(app.server)
    install_queue(app.server)
    if not frames:
        # Requests have threads of their own, and BLAS's would only fight them for the cores.
        # The limit holds for the whole process, which under `sw.explore` has the notebook's own work to do.
        app.server.wsgi_app = one_blas_thread()(app.server.wsgi_app)
    admits_guests = settings.local_access and is_loopback(host or "") and not (published or lessons)
    install_guards(app.server, settings, app.csp_hashes(), admits_guests)
    install_uploads(app.server, store, settings, lambda upload: workspace.loaded(upload.id))
    install_routes(app.server, workspace, settings, host)
    return app


def _published(paths: list[Path]) -> dict[str, Path | pd.DataFrame]:
    published: dict[str, Path | pd.DataFrame] = {}
    for path in paths:
        if path.stem in published:
            raise SlopewiseError(f"Two files would both be offered as {path.stem}. Rename one of them.")
        if str(path) in catalogue():
            published[path.stem] = load_bundled(path.stem)
        elif path.is_file():
            published[path.stem] = path.resolve()
        else:
            raise SlopewiseError(f"There is no file or bundled data set called {path}.")
    return published
