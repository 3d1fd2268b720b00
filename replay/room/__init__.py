"""The reading room at the replay origin: who has a seat, what is a download, and what is a view."""
