"""The records that make an object understandable without the database. `docs/storage.md` describes them."""

import json
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from deposit.delivery import originals
from deposit.models import Case, Clearance, Element, Event, Item, Profile, Publication, ReceivedFile, Relation
from formats import timestamps, urls
from purl.rights import Access, Rights

FORMAT_VERSION = 1
_DESCRIPTION = (
    *("creator", "language", "issn", "isbn", "feed_url", "subjects", "summary", "catalogue_record"),
    *("status", "status_reason", "notes", "contact_email", "auto_deposit"),
)


def publication_json(publication: Publication) -> bytes:
    return _document(
        "tombo-publication",
        id=str(publication.pk),
        urns=[publication.urn],
        number=publication.number,
        title=publication.title,
        publisher=publication.publisher,
        **{name: getattr(publication, name) for name in _DESCRIPTION},
        collections=[
            {"id": str(collection.pk), "name": collection.name, "summary": collection.summary}
            for collection in publication.collections.all()
        ],
        relations=[
            {"kind": relation.kind, "earlier": str(relation.earlier_id), "later": str(relation.later_id)}
            for relation in Relation.of(publication)
        ],
        librarian=publication.librarian.username if publication.librarian else None,
        depositors=sorted(publication.depositors.values_list("username", flat=True)),
        mode=publication.mode,
        seeds=publication.seeds,
        rules=publication.own_rules,
        naming=publication.naming,
        schedule=publication.own_schedule,
        profile=_profile(publication.profile),
        rights=_rights(publication.rights),
        licence=publication.licence or None,
        ground=publication.ground or None,
        consent=_consent(publication),
        reading_room=publication.room._asdict(),
        registered=_time(publication.registered_at),
        events=_events(publication.events.filter(item=None)),
    )


def law_json(domains: list[str], events: Iterable[Event]) -> bytes:
    return _document("tombo-law", domains=domains, events=_events(events))


def item_json(item: Item) -> bytes:
    publication = item.publication
    return _document(
        "tombo-item",
        id=str(item.pk),
        urns=[str(name) for name in (item.name, *item.name.aliases.order_by("pk"))] if item.name else [],
        publication={
            "id": str(publication.pk),
            "urn": publication.urn,
            "title": publication.title,
            "publisher": publication.publisher,
        },
        entry={"url": item.entry_url, "captured": _time(item.entry_at)},
        original_url=item.original_url,
        source=item.source,
        title=item.title,
        volume=item.volume,
        number=item.number,
        issued_on=item.issued_on.isoformat() if item.issued_on else None,
        rights={**_rights(item.chosen_rights), "set_by": "item" if item.access else "publication"},
        started=_time(item.started_at),
        collected=_time(item.collected_at),
        accepted=_time(item.decided_at),
        files=item.files,
        size=item.size,
        delivered=_delivered(item),
        imported=list(item.import_files.filter(state="imported").values("name", "size", "sha256", "path")),
        findings=list(item.findings.values("code", "level", "message", "url")),
        erased=_time(item.erased_at),
        erasures=[_erasure(each) for each in item.clearances.exclude(extent="nothing").order_by("pk")],
        events=_events(item.events.all()),
    )


def case_json(case: Case) -> bytes:
    """Nothing of who asked, or in what words: this is kept for good."""
    return _document(
        "tombo-case",
        id=str(case.pk),
        ground=case.ground,
        received=_time(case.received_at),
        decision=case.decision,
        reason=case.reason,
        decided=_time(case.decided_at),
        review_on=case.review_on.isoformat() if case.review_on else None,
        blocks=[
            {
                "id": str(block.pk),
                "kind": block.kind,
                "target": block.target,
                "since": _time(block.since),
                "before": _time(block.before),
                "audience": block.audience,
                "applied": _time(block.applied_at),
                "lifted": _time(block.lifted_at),
            }
            for block in case.blocks.order_by("applied_at", "pk")
        ],
        events=_events(case.events.all()),
    )


def index_cdxj(item: Item) -> Iterator[bytes]:
    """One line per element, sorted as CDXJ readers expect."""
    for element in item.elements.order_by("key", "captured_at", "pk").iterator(2000):
        fields: dict[str, Any] = {**index_fields(element), "size": element.size, "sha256": element.sha256}
        if element.puid:
            fields["puid"] = element.puid
        if element.location:
            fields["redirect"] = element.location
        if element.source_at:
            fields["revisit"] = {
                "item": str(element.source_item_id),
                "url": element.source_url,
                "timestamp": timestamps.compact(element.source_at),
            }
        yield f"{urls.surt(element.url)} {element.timestamp} {json.dumps(fields)}\n".encode()


def index_fields(element: Element) -> dict[str, str]:
    """Those that every CDXJ reader knows."""
    return {
        "url": element.url,
        "mime": element.mime,
        "status": str(element.status),
        "digest": element.payload_digest,
        "length": str(element.length),
        "offset": str(element.offset),
        "filename": element.warc,
    }


def _delivered(item: Item) -> list[dict[str, Any]]:
    files = ReceivedFile.objects.filter(delivery=item.pk).values("name", "size", "sha256")
    return [{**file, "path": f"original/{originals.stored_name(file['name'])}"} for file in files]


def _consent(publication: Publication) -> dict[str, Any] | None:
    if publication.consented_at is None:
        return None
    return {"given": _time(publication.consented_at), "domains": publication.consented_domains}


def _erasure(clearance: Clearance) -> dict[str, Any]:
    erasure = clearance.erasure
    gone = erasure.elements.filter(item=clearance.item_id).order_by("key", "captured_at", "pk")
    return {
        "id": str(erasure.pk),
        "order": erasure.order,
        "item": str(erasure.item_id),
        "proposed": _time(erasure.proposed_at),
        "proposed_by": erasure.proposed_by,
        "confirmed": _time(erasure.confirmed_at),
        "confirmed_by": erasure.confirmed_by,
        "extent": clearance.extent,
        "elements": [
            {"url": url, "captured": _time(moment), "size": size, "sha256": sha256}
            for url, moment, size, sha256 in gone.values_list("url", "captured_at", "size", "sha256")
        ],
        "originals": clearance.originals,
    }


def _profile(profile: Profile | None) -> dict[str, Any] | None:
    if profile is None:
        return None
    return {"id": str(profile.pk), "name": profile.name, "rules": profile.rules, "schedule": profile.schedule}


def _rights(rights: Rights) -> dict[str, Any]:
    if rights.access != Access.EMBARGO:
        return {"access": rights.access}
    until = rights.embargo_until.isoformat() if rights.embargo_until else None
    return {"access": rights.access, "embargo_until": until, "after_embargo": rights.after_embargo}


def _events(events: Iterable[Event]) -> list[dict[str, Any]]:
    return [{"kind": e.kind, "at": _time(e.at), "agent": e.agent, "detail": e.detail} for e in events]


def _time(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ") if moment else None


def _document(kind: str, **fields: Any) -> bytes:
    document = {"format": kind, "format_version": FORMAT_VERSION, **fields}
    return json.dumps(document, indent=2, ensure_ascii=False).encode() + b"\n"
