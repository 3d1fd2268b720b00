"""The ledger against what Tombo holds, as read by SQL, botocore, ocfl-py, warcio and HTTP."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from botocore.config import Config
from botocore.session import Session

from benchmarks.faults.cluster import PERMANENT, Cluster
from benchmarks.faults.editions import Edition, sha256
from benchmarks.faults.stored import Root
from tests import s3
from tests.instances import get


@dataclass
class Verdict:
    # By promise, each way in which it was broken.
    broken: dict[str, list[str]]
    files: int
    revisits: int


def audit(cluster: Cluster, ledger: Sequence[Edition]) -> Verdict:
    deposited = [edition for edition in ledger if edition.deposited]
    with tempfile.TemporaryDirectory(dir=cluster.folder) as folder:
        _download(cluster, Path(folder))
        root = Root(Path(folder))
        found = {
            "done": [f"{each.item or each.word} was not deposited" for each in ledger if not each.deposited],
            "valid": root.faults(),
            "whole": [fault for edition in deposited for fault in root.faults_of(edition)],
            "named": list(_names(cluster, root, ledger)),
            "served": [fault for edition in deposited for fault in _served(cluster, edition)],
            "searchable": [fault for edition in deposited for fault in _searchable(cluster, edition)],
            "no job left": jobs(cluster),
            "no stray": strays(cluster) + list(_unknown(cluster, root, ledger)),
            "no crash": cluster.crashes,
        }
    return Verdict({promise: faults for promise, faults in found.items() if faults}, root.read, root.revisits)


def jobs(cluster: Cluster) -> list[str]:
    left = cluster.rows("SELECT kind, subject, attempts, failed, error FROM deposit_job")
    return [
        str(row) for row in left + cluster.rows("SELECT detail FROM deposit_event WHERE kind = 'job-failed'")
    ]


def strays(cluster: Cluster) -> list[str]:
    """Everything was deposited, so nothing belongs outside the storage root."""
    found = [key for key in objects(cluster) if not key.startswith((f"{PERMANENT}/", "ready/"))]
    found += [f"upload of {each['Key']}" for each in _listed(cluster, "list_multipart_uploads", "Uploads")]
    found += [f"row of {path or key}" for path, key in cluster.rows("SELECT path, key FROM deposit_part")]
    homes = [cluster.home_of(name) for name in cluster.roles]
    return found + [str(path) for home in homes for path in home.rglob("*") if path.is_file()]


def objects(cluster: Cluster) -> dict[str, int]:
    """The size of each in the bucket."""
    listed = _listed(cluster, "list_objects_v2", "Contents")
    return {each["Key"]: each["Size"] for each in listed if not each["Key"].endswith("/")}


@cache
def bucket(cluster: Cluster) -> Any:
    return Session().create_client(
        "s3",
        endpoint_url=f"http://127.0.0.1:{cluster.s3.port}",
        region_name="us-east-1",
        aws_access_key_id=s3.KEY,
        aws_secret_access_key=s3.SECRET,
        config=Config(proxies={}, defaults_mode="legacy", request_checksum_calculation="when_required"),
    )


def _listed(cluster: Cluster, operation: str, field: str) -> Iterator[dict[str, Any]]:
    for page in bucket(cluster).get_paginator(operation).paginate(Bucket=s3.BUCKET):
        yield from page.get(field, [])


def _download(cluster: Cluster, folder: Path) -> None:
    def fetch(key: str) -> None:
        (path := folder / key.removeprefix(f"{PERMANENT}/")).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bucket(cluster).get_object(Bucket=s3.BUCKET, Key=key)["Body"].read())

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fetch, [key for key in objects(cluster) if key.startswith(f"{PERMANENT}/")]))


def _names(cluster: Cluster, root: Root, ledger: Sequence[Edition]) -> Iterator[str]:
    """The clients, the database and the stored records must agree on one URN for each thing."""
    stored = Counter(urn for subject in root.subjects for urn in root.urns_of(subject))
    yield from (f"{urn} is in {count} objects" for urn, count in stored.items() if count > 1)
    names = cluster.rows(
        """
        SELECT urn, published_at IS NOT NULL, owner.id::text FROM purl_name LEFT JOIN (
            SELECT id, name_id FROM deposit_item UNION ALL SELECT id, name_id FROM deposit_publication
        ) AS owner ON owner.name_id = purl_name.id
        """
    )
    for urn, published, owner in names:
        if not published or root.urns_of(owner) != [urn]:
            yield f"{urn} dangles: it is {'published' if published else 'reserved'} for {owner}"
    yield from (f"{urn} is only in storage" for urn in stored.keys() - {name[0] for name in names})
    for edition in ledger:
        if edition.urns != set(root.urns_of(edition.item)):
            yield f"{edition.item} was given {edition.urns}, but has {root.urns_of(edition.item)}"


def _unknown(cluster: Cluster, root: Root, ledger: Sequence[Edition]) -> Iterator[str]:
    """A repeated request must not have made a second item."""
    known = {each.item for each in ledger} | {
        row[0] for row in cluster.rows("SELECT id::text FROM deposit_publication")
    }
    rows = cluster.rows("SELECT id::text FROM deposit_item UNION SELECT id::text FROM deposit_delivery")
    yield from (
        f"nobody asked for {subject}" for subject in {*root.subjects, *(row[0] for row in rows)} - known
    )


def _served(cluster: Cluster, edition: Edition) -> Iterator[str]:
    """Its URN leads to it, and replay gives a file of it: an unchanged one, if there is any."""
    for urn in edition.urns:
        if f"/{edition.item}/" not in get(f"{cluster.url}/{urn}").headers.get("Location", ""):
            yield f"{urn} does not lead to {edition.item}"
    name = min(edition.files.keys() - edition.new or edition.new)
    query = "SELECT url FROM deposit_element WHERE item_id = %s AND url LIKE %s"
    urls = cluster.rows(query, edition.item, f"%{name}") or [(name,)]
    answer = get(f"{cluster.replay_url}/{edition.item}/29990101000000id_/{urls[0][0]}")
    if answer.status == 302:
        answer = get(cluster.replay_url + answer.headers["Location"].removeprefix(cluster.replay_url))
    if sha256(answer.body) != edition.files[name]:
        yield f"{name} of {edition.item} is not replayed as it was ({answer.status})"


def _searchable(cluster: Cluster, edition: Edition) -> Iterator[str]:
    answer = get(f"{cluster.url}/search?q={edition.word}&format=json&limit=1000&mode=captures")
    hits = [hit for hit in json.loads(answer.body).get("hits", []) if hit["item"] == edition.item]
    if len(hits) != len(edition.new):
        yield f"{edition.word} finds {len(hits)} of the {len(edition.new)} pages of {edition.item}"
