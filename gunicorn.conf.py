"""What makes a bare `gunicorn app:server` right. Options on the command line overrule it."""

from gunicorn.http import message

from slopewise.server.announcing import announce
from slopewise.server.listening import connection_limit
from slopewise.server.settings import THREADS, Settings
from slopewise.state import MAX_ADDRESS

worker_class = "gthread"
threads = THREADS
worker_connections = connection_limit()
# A worker that is deep in a long fit is not stuck.
timeout = 0
# gunicorn caps this at 8 kB. Its own way past that is no limit at all, which would let anyone fill the memory.
limit_request_line = message.MAX_REQUEST_LINE = MAX_ADDRESS + 4096


def post_worker_init(worker):
    # A worker makes the key, since it may run as another user than its master.
    if worker.age == 1:
        for listener in worker.sockets:
            if isinstance(address := listener.getsockname(), tuple):
                announce(*address[:2], Settings.from_environment(), "https" if worker.cfg.is_ssl else "http")
