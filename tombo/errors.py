class CannotRun(Exception):
    """Tombo cannot start, or cannot be reached. The message is for the person at the terminal."""
