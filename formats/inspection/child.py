"""The process in which files are examined. Each request and each answer is a line of JSON."""

import json
import os
import resource
import signal
import sys
from contextlib import closing, suppress

import pygfried
import pypdfium2
from pypdfium2 import raw


def serve(seconds: float, memory: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Not the address space, of which Siegfried's Go runtime reserves far more than it uses.
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    for number in (signal.SIGALRM, signal.SIGINT, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    print("{}", flush=True)
    for line in sys.stdin:
        question, path = json.loads(line)
        signal.setitimer(signal.ITIMER_REAL, seconds)
        answer = _identify(path) if question == "format" else _examine_pdf(path)
        signal.setitimer(signal.ITIMER_REAL, 0)
        print(json.dumps(answer), flush=True)


def _identify(path: str) -> dict[str, str]:
    with suppress(pygfried.GoError):
        if (puid := pygfried.identify(path)) and puid != "UNKNOWN":
            return {"puid": puid}
    return {}


def _examine_pdf(path: str) -> dict[str, str]:
    try:
        with closing(pypdfium2.PdfDocument(path)) as pdf:
            if raw.FPDF_GetSecurityHandlerRevision(pdf) != -1:
                return {"fault": "restricted"}
            for page in pdf:
                page.close()
            whole = raw.FPDF_DocumentHasValidCrossReferenceTable(pdf) and _has_end(path)
            return {} if whole else {"fault": "mended"}
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        return {"fault": "locked" if locked else "broken"}


def _has_end(path: str) -> bool:
    with open(path, "rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - 4096, 0))
        return b"%%EOF" in file.read()


if __name__ == "__main__":
    serve(float(sys.argv[1]), int(sys.argv[2]))
