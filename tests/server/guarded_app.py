"""A bare Flask app with the guards and the upload routes."""

from flask import Flask, request

from slopewise.server.guards import install_guards, owner_id, share_key
from slopewise.server.uploads import install_uploads
from slopewise.tables.reading import read_file
from slopewise.tables.store import Store


def make(settings, admits_guests=True):
    app, store = Flask(__name__), Store(settings.data_folder, settings.store_bytes)
    app.add_url_rule(settings.prefix, "page", lambda: "<p>page</p>")

    @app.post(f"{settings.prefix}callback")
    def callback():
        return {"size": len(request.data), "key": share_key(), "mine": [up.id for up in store.owned_by(owner_id())]}

    install_guards(app, settings, ["'sha256-abc='"], admits_guests)
    install_uploads(app, store, settings, lambda upload: read_file(upload.path, name=upload.name))
    return app
