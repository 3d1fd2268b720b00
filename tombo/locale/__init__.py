"""Translations, and the forms of dates. See docs/languages.md."""
