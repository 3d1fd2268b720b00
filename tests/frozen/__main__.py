"""Accept additions to the public surface, and freeze a library of a format version that has none."""

import argparse
import os
import sys
from pathlib import Path

import pytest

parser = argparse.ArgumentParser(prog="python -m tests.frozen", description=__doc__)
parser.add_argument("--anew", action="store_true", help="replace both; never once this format is released")
os.environ["FREEZE_ANEW"] = "1" if parser.parse_args().anew else ""
sys.exit(pytest.main(["-q", str(Path(__file__).with_name("freezing.py"))]))
