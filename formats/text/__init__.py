"""Text and titles from documents. `extractor.Extractor` is the way in."""
