"""Small valid archive files, made from a seed."""

import gzip
from random import Random
from uuid import UUID


def warc(chance: Random, name: str, size: int) -> bytes:
    return _record(chance, name, chance.randbytes(size))


def _record(chance: Random, name: str, body: bytes) -> bytes:
    answer = _answer(body)
    head = (
        f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Record-ID: <{UUID(int=chance.getrandbits(128)).urn}>\r\n"
        f"WARC-Date: 2008-03-01T12:00:00Z\r\nWARC-Target-URI: {_url(name)}\r\n"
        f"Content-Type: application/http; msgtype=response\r\nContent-Length: {len(answer)}\r\n\r\n"
    )
    return _member(head.encode() + answer + b"\r\n\r\n")


def arc(chance: Random, name: str, size: int) -> bytes:
    version = b"1 0 Trial\nURL IP-address Archive-date Content-type Archive-length\n"
    records = [
        (f"filedesc://{name}", "text/plain", version),
        (_url(name), "image/x-noise", _answer(chance.randbytes(size))),
    ]
    return b"".join(
        _member(f"{url} 0.0.0.0 20080301120000 {mime} {len(block)}\n".encode() + block + b"\n")
        for url, mime, block in records
    )


def dat(name: str) -> bytes:
    fields = "m image/x-noise\ns 200\n"
    return _member(f"{_url(name)} 0.0.0.0 20080301120000 alexa/dat {len(fields)}\n{fields}\n".encode())


def _answer(body: bytes) -> bytes:
    head = f"HTTP/1.1 200 OK\r\nContent-Type: image/x-noise\r\nContent-Length: {len(body)}\r\n\r\n"
    return head.encode() + body


def _url(name: str) -> str:
    return f"http://old.example/{name.partition('.')[0]}"


def _member(data: bytes) -> bytes:
    return gzip.compress(data, 1, mtime=0)


class Records:
    """Makes large WARCs quickly, from one stock of records. By size, about half is text and half noise."""

    def __init__(self, chance: Random, *, gzipped: bool) -> None:
        words = [chance.randbytes(chance.randint(1, 5)).hex() for _ in range(3000)]
        text = " ".join(chance.choices(words, k=300_000)).encode()
        self._chance, self._stock = chance, []
        self._form = bytes if gzipped else gzip.decompress
        for number in range(200):
            size, start = chance.randint(2000, 150_000), chance.randrange(len(text) - 150_000)
            body = text[start : start + size] if number % 2 else chance.randbytes(size)
            self._stock.append(self._form(_record(chance, f"stock-{number}", body)))

    def warc(self, name: str, size: int) -> bytes:
        members = [self._form(warc(self._chance, name, 100))]
        while size > 0:
            members.append(self._chance.choice(self._stock))
            size -= len(members[-1])
        return b"".join(members)
