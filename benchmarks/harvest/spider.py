"""The Scrapy peer: `python spider.py SEED CONNECTIONS WARC`. It fetches nothing outside the seed's folder."""

import io
import re
import sys

import scrapy
from scrapy.crawler import CrawlerProcess
from scrapy.linkextractors import LinkExtractor
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

SEED, CONNECTIONS, WARC = sys.argv[1], int(sys.argv[2]), sys.argv[3]
FOLDER = SEED[: SEED.rindex("/") + 1]


class Archiver(scrapy.Spider):
    name = "archiver"
    start_urls = [SEED]
    links = LinkExtractor(
        allow=f"^{re.escape(FOLDER)}",
        tags=("a", "area", "link", "img", "script", "iframe"),
        attrs=("href", "src"),
        deny_extensions=[],
    )

    def __init__(self, writer):
        super().__init__()
        self.writer = writer

    def parse(self, response):
        headers = [(name.decode(), values[0].decode()) for name, values in response.headers.items()]
        head = StatusAndHeaders(f"{response.status} OK", headers, protocol="HTTP/1.1")
        body = io.BytesIO(response.body)
        self.writer.write_record(
            self.writer.create_warc_record(
                response.url, "response", body, len(response.body), http_headers=head
            )
        )
        found = []
        if isinstance(response, scrapy.http.HtmlResponse):
            found = [link.url for link in self.links.extract_links(response)]
        elif response.url.partition("?")[0].endswith(".css"):
            found = map(response.urljoin, re.findall(r"""url\(["']?([^"')]+)""", response.text))
        yield from (scrapy.Request(url) for url in found if url.startswith(FOLDER))


if __name__ == "__main__":
    process = CrawlerProcess(
        {
            "CONCURRENT_REQUESTS_PER_DOMAIN": CONNECTIONS,
            "DOWNLOAD_DELAY": 0,
            "LOG_LEVEL": "ERROR",
            "TELNETCONSOLE_ENABLED": False,
            "HTTPPROXY_ENABLED": False,
            "ROBOTSTXT_OBEY": True,
        }
    )
    with open(WARC, "wb") as file:
        process.crawl(Archiver, writer=WARCWriter(file, gzip=True))
        process.start()
