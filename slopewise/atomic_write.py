"""Writing a file that other workers may be reading."""

import secrets
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """Write a draft beside `path` and rename it, so that neither a reader nor a crashed worker meets half a file."""
    draft = path.with_name(f"{secrets.token_hex(8)}.draft")
    draft.write_bytes(content)
    draft.replace(path)
