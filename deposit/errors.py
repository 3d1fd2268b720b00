class Refused(Exception):
    """What was asked cannot be done. The message is for the person who asked."""


class AlreadyDecided(Refused):
    """The item is no longer in the state that the request took for granted."""
