#!/usr/bin/env python
"""Django's own commands, on the home that `TOMBO_HOME` names."""

import os
import sys

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tombo.settings.web")
    execute_from_command_line(sys.argv)
