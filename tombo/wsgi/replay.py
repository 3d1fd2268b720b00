from django.core.wsgi import get_wsgi_application

from tombo import startup

startup.load("replay")
application = get_wsgi_application()
