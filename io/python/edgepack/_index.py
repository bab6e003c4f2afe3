"""A snapshot's folder, and its index."""

import io
import os
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import h5py

from edgepack import _heaps

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

VERSIONS = (1, 2)
INDEX = "graph.h5"


class SnapshotError(OSError):
    """A snapshot is missing, incomplete, damaged or too new."""


class ClosedError(ValueError):
    """As for a file."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError, RuntimeError, ValueError) as error:
        if isinstance(error, SnapshotError | ClosedError):
            raise
        raise SnapshotError(f"{path} is missing or damaged ({error}); restore it from a copy") from error


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


class _PositionalFile(io.FileIO):
    """Keeps its position to itself, since a forked process shares the descriptor's."""

    _position = 0

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        start = os.fstat(self.fileno()).st_size if whence == os.SEEK_END else (0, self._position)[whence]
        self._position = start + offset
        return self._position

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: "WriteableBuffer", /) -> int:
        count = os.preadv(self.fileno(), [buffer], self._position)
        self._position += count
        return count


@contextmanager
def opening(path: Path) -> Iterator[h5py.File]:
    """Without a lock, which some cluster file systems refuse, and apart from the user's own handles of the file."""
    with _PositionalFile(path) as raw, h5py.File(raw, "r") as file:
        yield file


class Index:
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).absolute()
        self.path = self.folder / INDEX
        if not self.path.is_file():
            raise SnapshotError(f"no snapshot in {folder}; name the folder that `edgepack ingest -o` wrote")
        handles = ExitStack()
        self.close = weakref.finalize(self, handles.close)
        with reading(self.path):
            self._file = file = handles.enter_context(opening(self.path))
            require(_heaps.are_sound(file, self.path), "its heap of texts is malformed")
            require(file.attrs["format"] == "edgepack", "it is not an edgepack snapshot")
            if file.attrs["version"] not in VERSIONS:
                raise SnapshotError(f"{folder} has format version {file.attrs['version']}; upgrade edgepack")
            self.token = str(file["state"].attrs["token"])
            self.shards = [
                (name.decode(), group.decode() or "/") for name, group in zip(file["shards/file"], file["shards/group"])
            ]
            self.id_files = [(name.decode(), "/") for name in file.get("shards/ids/file", [])]
        for name, _ in self.shards + self.id_files:
            if not (self.folder / name).is_file():
                raise SnapshotError(f"the shard {self.folder / name} is missing; copy the whole folder")

    @property
    def file(self) -> h5py.File:
        if not self.close.alive:
            raise ClosedError(f"the graph of {self.folder} has been closed; open it again")
        return self._file


def reopen(folder: Path, token: str) -> Index:
    """The same write, which by now may be a kept version."""
    for place in [folder, *folder.glob("versions/*")]:
        with suppress(SnapshotError):
            if (index := Index(place)).token == token:
                return index
    raise SnapshotError(f"{folder} no longer holds the snapshot that was opened, or that is damaged; open it again")
