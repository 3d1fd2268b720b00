"""The official schemas, read from the corpus alone."""

from functools import cache

from lxml import etree

from tests.material import CORPUS

FOLDER = CORPUS / "schemas"
SCHEMAS = {
    "{http://www.openarchives.org/OAI/2.0/}OAI-PMH": "OAI-PMH.xsd",
    "{http://www.openarchives.org/OAI/2.0/oai_dc/}dc": "oai_dc.xsd",
    "{http://www.loc.gov/MARC21/slim}record": "MARC21slim.xsd",
    "{http://www.loc.gov/premis/v3}premis": "premis-v3-0.xsd",
    "{http://www.sitemaps.org/schemas/sitemap/0.9}urlset": "sitemap.xsd",
    "{http://www.sitemaps.org/schemas/sitemap/0.9}sitemapindex": "siteindex.xsd",
}


class _Local(etree.Resolver):
    def resolve(self, url, _id, context):
        return self.resolve_filename(str(FOLDER / url.rpartition("/")[2]), context)


@cache
def _schema(name):
    parser = etree.XMLParser(no_network=True)
    parser.resolvers.add(_Local())
    return etree.XMLSchema(etree.parse(FOLDER / name, parser))


def validate(document):
    """With the metadata inside it. Gives the names of the schemas that were used."""
    root = etree.fromstring(document)
    parts = [root, *root.iterfind(".//{*}metadata/*"), *root.iterfind(".//{*}setDescription/*")]
    for part in parts:
        _schema(SCHEMAS[part.tag]).assertValid(part)
    return {SCHEMAS[part.tag] for part in parts}
