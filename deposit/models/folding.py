from django.db import models


class Folded(models.Func):
    """Text without case or accents, for sorting and searching. It needs no extension of PostgreSQL."""

    template = r"lower(regexp_replace(normalize(%(expressions)s, NFKD), '[\u0300-\u036f]', '', 'g'))"
    output_field = models.TextField()
