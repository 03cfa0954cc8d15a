"""Slopewise: `python app.py` opens the dashboard, and `gunicorn app:server` serves it."""

import sys

if __name__ == "__main__":
    from slopewise.cli import main

    sys.exit(main(["serve", *sys.argv[1:]]))
else:
    from slopewise.server.app import create_app

    server = create_app().server
