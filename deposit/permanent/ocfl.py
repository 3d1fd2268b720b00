"""An OCFL 1.1 storage root on disk (https://ocfl.io/1.1/spec/).

A version is built and synced in a staging folder on the same disk, then renamed into place, so the
root never holds half of one.
"""

import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO

from formats.durable import make_folders, sync_folder, write_new

LAYOUT = "0003-hash-and-id-n-tuple-storage-layout"
DIGEST = "sha512"
INVENTORY = "inventory.json"
_LAYOUT_CONFIG = {"extensionName": LAYOUT, "digestAlgorithm": "sha256", "tupleSize": 3, "numberOfTuples": 3}
_LAYOUT_DESCRIPTION = "Three folders from the SHA-256 of the object's id, then the percent-encoded id."

Inventory = dict[str, Any]


@dataclass(frozen=True)
class Version:
    # Logical path to content.
    files: Mapping[str, Iterable[bytes]]
    message: str
    user: str
    user_address: str
    # Whether the files that are not named stay as they were, unread. Otherwise `files` is the whole state.
    carry_over: bool = False


@dataclass(frozen=True)
class Replacement:
    # None drops the file.
    chunks: Iterable[bytes] | None
    path: str | None = None


Replace = Callable[[str, BinaryIO], Replacement | None]
PURGED = "purge: "


@dataclass(frozen=True)
class StorageRoot:
    path: Path
    staging: Path

    def object_path(self, object_id: str) -> Path:
        digest = hashlib.sha256(object_id.encode()).hexdigest()
        name = re.sub(rb"[^A-Za-z0-9_-]", lambda match: b"%%%02x" % match[0][0], object_id.encode()).decode()
        if len(name) > 100:
            name = f"{name[:100]}-{digest}"
        return self.path / digest[:3] / digest[3:6] / digest[6:9] / name

    def inventory(self, object_id: str) -> Inventory | None:
        """That of the newest version folder, which a crash may have left ahead of the object's own."""
        folder = self.object_path(object_id)
        numbers = [int(path.name[1:]) for path in folder.glob("v[0-9]*")]
        return json.loads((folder / f"v{max(numbers)}" / INVENTORY).read_bytes()) if numbers else None

    def content_path(self, object_id: str, logical_path: str, version: str | None = None) -> Path:
        """Where a file of the object's newest version is."""
        if inventory := self.inventory(object_id):
            for digest, paths in inventory["versions"][version or inventory["head"]]["state"].items():
                if logical_path in paths:
                    return self.object_path(object_id) / inventory["manifest"][digest][0]
        raise FileNotFoundError(f"{logical_path} is not in the stored object {object_id}")

    def store(self, object_id: str, version: Version) -> None:
        """Add a version, unless the newest has the same files. One writer per object at a time."""
        self._create()
        target = self.object_path(object_id)
        before = self.inventory(object_id)
        with self._stage(object_id) as stage:
            inventory = _build_version(stage, object_id, before, version)
            _write_inventory(stage, inventory)
            if before is None:
                write_new(stage / "0=ocfl_object_1.1", [b"ocfl_object_1.1\n"])
                _move(stage, target)
                return
            if inventory is not before:
                _move(stage / inventory["head"], target / inventory["head"])
            for name in (INVENTORY, f"{INVENTORY}.{DIGEST}"):
                os.replace(stage / name, target / name)
            sync_folder(target)

    def purge(self, object_id: str, replace: Replace, version: Version) -> None:
        target, old = self.object_path(object_id), self.inventory(object_id)
        if old is None:
            raise FileNotFoundError(f"The stored object {object_id} is missing")
        with self._stage(object_id) as stage:
            fates: dict[tuple[str, str], tuple[str, Path] | None] = {}
            new = None
            for name, block in old["versions"].items():
                files = {}
                for digest, paths in block["state"].items():
                    for path in paths:
                        if (digest, path) not in fates:
                            source = target / old["manifest"][digest][0]
                            with source.open("rb") as file:
                                fate = replace(path, file)
                                if fate and fate.chunks is not None:
                                    source = stage.parent / str(len(fates))
                                    write_new(source, fate.chunks)
                            dropped = fate and fate.chunks is None
                            fates[digest, path] = None if dropped else ((fate and fate.path) or path, source)
                        if kept := fates[digest, path]:
                            files[kept[0]] = [kept[1].read_bytes()]
                user = block["user"]
                again = Version(files, block["message"], user["name"], user["address"])
                new = _build_version(stage, object_id, new, again, always=True)
                assert new["head"] == name
            head = Version(
                version.files,
                PURGED + version.message,
                version.user,
                version.user_address,
                version.carry_over,
            )
            _write_inventory(stage, _build_version(stage, object_id, new, head, always=True))
            write_new(stage / "0=ocfl_object_1.1", [b"ocfl_object_1.1\n"])
            target.rename(stage.parent / "old")
            _move(stage, target)

    def unstage(self, object_id: str) -> None:
        """Remove what an earlier attempt left."""
        for old in list(self.staging.glob(f"{self.object_path(object_id).name}.*")):
            # Renamed first, so that a writer who is only stalled cannot move half of it into the root.
            shutil.rmtree(old.rename(old.with_name(f"{old.name}-")), ignore_errors=True)

    def _create(self) -> None:
        declaration = "0=ocfl_1.1"
        if (self.path / declaration).exists():
            return
        files = {
            f"extensions/{LAYOUT}/config.json": _json(_LAYOUT_CONFIG),
            "ocfl_layout.json": _json({"extension": LAYOUT, "description": _LAYOUT_DESCRIPTION}),
            declaration: b"ocfl_1.1\n",
        }
        for name, content in files.items():
            make_folders(self.staging)
            with tempfile.TemporaryDirectory(dir=self.staging) as stage:
                write_new(Path(stage, "file"), [content])
                _move(Path(stage, "file"), self.path / name)

    @contextmanager
    def _stage(self, object_id: str) -> Iterator[Path]:
        make_folders(self.staging)
        self.unstage(object_id)
        stage = self.staging / f"{self.object_path(object_id).name}.{os.urandom(8).hex()}"
        (stage / "object").mkdir(parents=True)
        try:
            yield stage / "object"
        finally:
            shutil.rmtree(stage, ignore_errors=True)


def _build_version(
    stage: Path, object_id: str, before: Inventory | None, version: Version, always: bool = False
) -> Inventory:
    versions = before["versions"] if before else {}
    manifest = dict(before["manifest"]) if before else {}
    head = f"v{len(versions) + 1}"
    state = _carried(before, version)
    (stage / head).mkdir()
    for logical_path, chunks in sorted(version.files.items()):
        digest = _write_checked(stage / "incoming", chunks)
        state.setdefault(digest, []).append(logical_path)
        if digest in manifest:
            (stage / "incoming").unlink()
        else:
            manifest[digest] = [f"{head}/content/{logical_path}"]
            _move(stage / "incoming", stage / manifest[digest][0])
    state = {digest: sorted(paths) for digest, paths in state.items()}
    if before and not always and state == versions[before["head"]]["state"]:
        return before
    block = {
        "created": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "message": version.message,
        "user": {"name": version.user, "address": version.user_address},
        "state": state,
    }
    inventory = {
        "id": object_id,
        "type": "https://ocfl.io/1.1/spec/#inventory",
        "digestAlgorithm": DIGEST,
        "head": head,
        "manifest": manifest,
        "versions": {**versions, head: block},
    }
    _write_inventory(stage / head, inventory)
    return inventory


def _carried(before: Inventory | None, version: Version) -> dict[str, list[str]]:
    if not version.carry_over:
        return {}
    if before is None:
        raise FileNotFoundError("The stored object is missing, so no version can be added to it")
    state = before["versions"][before["head"]]["state"]
    kept = {digest: [path for path in paths if path not in version.files] for digest, paths in state.items()}
    return {digest: paths for digest, paths in kept.items() if paths}


def _write_checked(path: Path, chunks: Iterable[bytes]) -> str:
    written = hashlib.new(DIGEST)

    def hashed() -> Iterator[bytes]:
        for chunk in chunks:
            written.update(chunk)
            yield chunk

    write_new(path, hashed())
    with path.open("rb") as file:
        if hashlib.file_digest(file, DIGEST).digest() != written.digest():
            raise OSError(f"{path} does not read back as it was written")
    return written.hexdigest()


def _write_inventory(folder: Path, inventory: Inventory) -> None:
    content = _json(inventory)
    write_new(folder / INVENTORY, [content])
    sidecar = f"{hashlib.new(DIGEST, content).hexdigest()} {INVENTORY}\n"
    write_new(folder / f"{INVENTORY}.{DIGEST}", [sidecar.encode()])


def _move(source: Path, target: Path) -> None:
    make_folders(target.parent)
    source.rename(target)
    sync_folder(target.parent)


def _json(value: object) -> bytes:
    return json.dumps(value, indent=2, ensure_ascii=False).encode() + b"\n"
