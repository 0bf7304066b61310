"""Serve Django's own admin on loopback, with made-up records. It prints its pages' addresses."""

import sys
from collections.abc import Callable
from wsgiref.simple_server import WSGIRequestHandler, make_server

import django
from django.conf import settings
from django.http import HttpRequest, HttpResponse

from training.render.wording import Dice, Wording

_APPS = "admin auth contenttypes sessions messages staticfiles sites flatpages redirects".split()
_PAGES = """/ auth/user/ auth/user/2/change/ auth/user/3/change/ auth/user/?p=2 auth/group/
    flatpages/flatpage/ flatpages/flatpage/1/change/ redirects/redirect/ sites/site/1/change/
    redirects/redirect/1/change/ password_change/""".split()
_View = Callable[[HttpRequest], HttpResponse]
urlpatterns: list[object] = []


class _QuietHandler(WSGIRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


def signed_in(respond: _View) -> _View:
    """Middleware."""
    from django.contrib.auth.models import User

    def handle(request: HttpRequest) -> HttpResponse:
        request.user = User.objects.get(pk=1)
        return respond(request)

    return handle


def _configure(folder: str) -> None:
    processors = ["django.template.context_processors.request"]
    processors += ["django.contrib.auth.context_processors.auth"]
    settings.configure(
        SECRET_KEY="local",
        DEBUG=True,
        SITE_ID=1,
        ROOT_URLCONF=__name__,
        STATIC_URL="/static/",
        INSTALLED_APPS=[f"django.contrib.{name}" for name in _APPS],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{folder}/db"}},
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            f"{__name__}.signed_in",
        ],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "APP_DIRS": True,
                "OPTIONS": {"context_processors": processors},
            }
        ],
    )
    django.setup()


def _fill() -> None:
    from django.contrib.auth.models import Group, User
    from django.contrib.flatpages.models import FlatPage
    from django.contrib.redirects.models import Redirect

    say = Wording(dice := Dice(0))
    User.objects.create(username="admin", is_staff=True, is_superuser=True)
    for number in range(130):
        name = f"{say.word().lower()}{number}"
        about = {"email": f"{name}@example.org", "first_name": say.word(), "last_name": say.word()}
        User.objects.create(username=name, is_staff=dice.chance(0.4), **about)
        Group.objects.get_or_create(name=say.name())
        FlatPage.objects.create(url=f"/{name}/", title=say.option(), content=say.prose())
        Redirect.objects.create(site_id=1, old_path=f"/{name}/", new_path=f"/{say.word()}/")


def main() -> None:
    _configure(sys.argv[1])
    from django.contrib import admin
    from django.contrib.staticfiles.handlers import StaticFilesHandler
    from django.core.management import call_command
    from django.core.wsgi import get_wsgi_application
    from django.urls import path

    call_command("migrate", verbosity=0, skip_checks=True)
    _fill()
    urlpatterns.append(path("", admin.site.urls))
    application = StaticFilesHandler(get_wsgi_application())
    server = make_server("127.0.0.1", 0, application, handler_class=_QuietHandler)
    print(*(f"http://127.0.0.1:{server.server_port}/{p.lstrip('/')}" for p in _PAGES), flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
