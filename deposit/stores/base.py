from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import BinaryIO, NamedTuple

CHUNK = 1 << 20


class StoreError(OSError):
    """The store failed, which says nothing of whether it has the file. The message holds no secret."""

    def __init__(self, store: "Store", problem: object) -> None:
        super().__init__(f"The store {store.name} failed: {problem}")
        self.store = store


class Entry(NamedTuple):
    key: str
    size: int
    modified: datetime


class Space(NamedTuple):
    free: int
    capacity: int


class Store(ABC):
    """Keys are relative paths. A `folder` is a key's beginning, without the slash; "" is the whole store.

    A key that is not there raises FileNotFoundError, and any other failure StoreError.
    """

    # Fit to show: it holds no secret.
    name: str
    # Whether a call waits for the network.
    remote: bool

    @abstractmethod
    def put(self, key: str, chunks: Iterable[bytes]) -> None:
        """Whole or not at all, and durable on return. What `chunks` raises is passed on as it is."""

    @abstractmethod
    def open(self, key: str) -> BinaryIO:
        """Seekable; only what is read is fetched."""

    @abstractmethod
    def chunks(self, key: str) -> Iterator[bytes]:
        """The whole file, from the medium rather than from a cache of this machine."""

    @abstractmethod
    def size(self, key: str) -> int: ...

    @abstractmethod
    def list(self, folder: str = "") -> Iterator[Entry]:
        """Every file below it, in no set order."""

    @abstractmethod
    def move(self, source: str, target: str) -> None:
        """Replaces any target. A kill may leave both."""

    @abstractmethod
    def move_folder(self, source: str, target: str) -> None:
        """Merges into the target, a folder's own files after those below them. Repeat it after a kill."""

    @abstractmethod
    def delete(self, key: str) -> None:
        """It need not be there."""

    @abstractmethod
    def delete_folder(self, folder: str) -> None:
        """With any unfinished `put` in it."""

    @abstractmethod
    def remove_unfinished(self, folder: str, before: datetime | None = None) -> None:
        """Remove what killed `put`s left: those begun before that time, or all, even any under way."""

    def space(self) -> Space | None:
        """None where it is not known."""
        return None

    def read(self, key: str) -> bytes:
        return b"".join(self.chunks(key))

    def exists(self, key: str) -> bool:
        try:
            self.size(key)
        except FileNotFoundError:
            return False
        return True


def checked(key: str) -> str:
    if "\0" in key or not {"", ".", ".."}.isdisjoint(key.split("/")):
        raise ValueError(f"{key!r} is not a key")
    return key
