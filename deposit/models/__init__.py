from deposit.models.appointment import Appointment
from deposit.models.collection import Collection
from deposit.models.credential import Credential
from deposit.models.delivery import Delivery, ReceivedFile
from deposit.models.element import ArchiveFile, Element
from deposit.models.event import Event
from deposit.models.finding import Finding
from deposit.models.item import Item
from deposit.models.job import Job
from deposit.models.profile import Profile
from deposit.models.publication import Publication

__all__ = [
    "Appointment",
    "ArchiveFile",
    "Collection",
    "Credential",
    "Delivery",
    "Element",
    "Event",
    "Finding",
    "Item",
    "Job",
    "Profile",
    "Publication",
    "ReceivedFile",
]
