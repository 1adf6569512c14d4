"""Checksums against damage and careless edits. They are no signature: anyone can make one."""

import hashlib
import json
from typing import Any

LENGTH = 32
_KEY = b', "checksum": "'


def of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:LENGTH]


def sealed(record: dict[str, Any], indent: int | None = None) -> bytes:
    """JSON and a newline. Its last key, `checksum`, is that of the text before it."""
    return _closed(json.dumps(record, indent=indent)[:-1].rstrip().encode())


def unsealed(data: bytes) -> dict[str, Any] | None:
    """The record, if no byte of it has changed."""
    text = data.rpartition(_KEY)[0]
    return json.loads(text + b"}") if data == _closed(text) else None


def _closed(text: bytes) -> bytes:
    return text + _KEY + of(text).encode() + b'"}\n'
