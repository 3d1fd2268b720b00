from deposit.models import Event
from purl.signing_in.throttling import ThrottledBackend


class AuditedBackend(ThrottledBackend):
    def report_lock_out(self, detail: str) -> None:
        Event.record(None, Event.Kind.LOCKED_OUT, detail=detail)
