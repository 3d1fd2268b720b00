from contextlib import closing

import pypdfium2

from formats.text.document import Document, Unreadable


def read(content: bytes) -> Document:
    try:
        with closing(pypdfium2.PdfDocument(content)) as pdf:
            return Document.of(_title(pdf), " ".join(_text(page) for page in pdf))
    except pypdfium2.PdfiumError as error:
        locked = error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD
        raise Unreadable("it needs a password" if locked else "it is not a sound PDF") from error


def _title(pdf: pypdfium2.PdfDocument) -> str:
    try:
        return str(pdf.get_metadata_value("Title"))
    except UnicodeError:
        return ""


def _text(page: pypdfium2.PdfPage) -> str:
    with closing(page), closing(page.get_textpage()) as text:
        return str(text.get_text_range())
