"""Checking an unpacked WACZ against its `datapackage.json`."""

import json
from contextlib import suppress
from typing import Any

from formats import urls
from formats.packages import bags, members
from formats.packages.members import Members
from formats.packages.paths import BadPackage, quoted

_MAX_JSON = 32 << 20
_MALFORMED = (ValueError, KeyError, TypeError, AttributeError, RecursionError)


def warcs(name: str, files: Members) -> Members:
    """Raises BadPackage unless every file that it lists is there with its checksum."""
    fault = f"{quoted(name)} is not a valid WACZ, because"
    if not (found := {each: path for each, path in files.items() if _is_archive(each)}):
        raise BadPackage(f"{fault} it has no WARC in “archive/”")
    try:
        expected = dict(map(_checksum, _package(files)["resources"]))
    except _MALFORMED:
        raise BadPackage(f"{fault} “datapackage.json” is missing or malformed") from None
    for each, (algorithm, digits) in expected.items():
        if each not in files:
            raise BadPackage(f"{fault} {quoted(each)} is listed in “datapackage.json” but is missing")
        if digits and bags.digest(files[each], algorithm) != digits:
            raise BadPackage(f"{fault} {quoted(each)} does not have its checksum in “datapackage.json”")
    return found


def main_page(files: Members) -> str:
    """The URL that its maker meant readers to start from, or nothing."""
    with suppress(*_MALFORMED):
        package = _package(files)
        if url := package.get("mainPageUrl") or package.get("mainPageURL"):
            return urls.normalise(url) or ""
        with files["pages/pages.jsonl"].open("rb") as pages:
            for _ in range(2):
                if url := json.loads(pages.readline(_MAX_JSON)).get("url"):
                    return urls.normalise(url) or ""
    return ""


def _is_archive(name: str) -> bool:
    return name.startswith("archive/") and name.endswith((".warc", ".warc.gz"))


def _package(files: Members) -> Any:
    with files["datapackage.json"].open("rb") as file:
        return json.loads(file.read(_MAX_JSON))


def _checksum(resource: dict[str, Any]) -> tuple[str, tuple[str, str]]:
    # Version 1.0 keeps the digits under `stats`, and names the algorithm apart.
    written = resource.get("hash") or resource.get("stats", {}).get("hash", "")
    algorithm, _, digits = written.lower().rpartition(":")
    algorithm = algorithm or resource.get("hashing", "md5")
    if algorithm not in ("md5", "sha1", "sha256", "sha512"):
        raise ValueError(algorithm)
    return members.composed(resource["path"]), (algorithm, digits)
