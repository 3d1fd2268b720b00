from purl.errors import Refused

__all__ = ["AlreadyDecided", "Refused"]


class AlreadyDecided(Refused):
    """The item is no longer in the state that the request took for granted."""
