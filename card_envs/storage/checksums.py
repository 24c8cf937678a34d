"""A checksum that a file carries in its own metadata, so that ordinary readers still open it.

The writer puts `BLANK` anywhere that the format stores text as it is, and sealing turns its zeros
into the SHA-256 of every other byte. The checksum is found by its label, without parsing the file,
so damage to the format's own structure cannot hide it. A file with no label, as older ones are,
passes: a flipped bit that spoils the label has left all the contents as they were.
"""

import hashlib
import io
import os
from pathlib import Path
from typing import BinaryIO

from card_envs.errors import CardEnvsError

_LABEL = b"card-envs-sha256:"
_ZEROS = b"0" * 64
_BLOCK = 2**20
BLANK = (_LABEL + _ZEROS).decode()


def sealed(data: bytes) -> bytes:
    """`data`, with its `BLANK` filled in."""
    file = io.BytesIO(data)
    _seal(file)
    return file.getvalue()


def seal_file(scratch: Path) -> None:
    """Fill in the `BLANK` of a file, before it takes its place."""
    with scratch.open("rb+") as file:
        _seal(file)
        file.flush()
        os.fsync(file.fileno())  # now, so that files that belong together are renamed together


def verify(data: bytes) -> None:
    """Refuse damaged contents. The caller names the file."""
    _verify(io.BytesIO(data))


def verify_file(path: Path) -> None:
    with path.open("rb") as file:
        _verify(file)


def _seal(file: BinaryIO) -> None:
    place = _find_digest(file)
    assert place is not None, "the writer stored no BLANK"
    digest = _digest(file, place)
    file.seek(place)
    file.write(digest)


def _verify(file: BinaryIO) -> None:
    if (place := _find_digest(file)) is None:
        return
    file.seek(place)
    stored = file.read(len(_ZEROS))
    # Zeros are what pyarrow carries over into a file that a user has edited and saved again.
    if stored != _ZEROS and stored != _digest(file, place):
        raise CardEnvsError("it is damaged or cut short: its checksum does not match")


def _find_digest(file: BinaryIO) -> int | None:
    start = 0
    while True:
        file.seek(start)
        block = file.read(_BLOCK + len(_LABEL))
        if (found := block.find(_LABEL)) >= 0:
            return start + found + len(_LABEL)
        if len(block) <= _BLOCK:
            return None
        start += _BLOCK


def _digest(file: BinaryIO, place: int) -> bytes:
    """Of all but the digest's own bytes, which begin at `place`."""
    digest = hashlib.sha256()
    file.seek(0)
    for start in range(0, place, _BLOCK):
        digest.update(file.read(min(_BLOCK, place - start)))
    file.seek(place + len(_ZEROS))
    while block := file.read(_BLOCK):
        digest.update(block)
    return digest.hexdigest().encode()
