#!/usr/bin/env python
"""Django's own commands, on the home that `TOMBO_HOME` names."""

import sys

from tombo.cli import main

if __name__ == "__main__":
    main(["manage", *sys.argv[1:]])
