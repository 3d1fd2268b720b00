from purl.models.change import Change
from purl.models.name import Copy, Name
from purl.models.purl import Purl
from purl.models.tally import Tally
from purl.models.target import Target
from purl.models.token import Token
from purl.models.upload import Upload

__all__ = ["Change", "Copy", "Name", "Purl", "Tally", "Target", "Token", "Upload"]
