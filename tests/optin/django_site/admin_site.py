"""The stock Django admin on a loopback port, with a fresh database.

    python admin_site.py FOLDER

prints its origin on one line and serves until its standard input closes. The user `admin` has the
password in ADMIN_PASSWORD (by default, PASSWORD below). There are three groups and 30 other users.
"""

import os
import sys
import threading
from pathlib import Path

import django
from django.conf import settings

PASSWORD = "tea-kettle-5150"
GROUPS = ["Editors", "Support", "Billing"]
APPS = ["admin", "auth", "contenttypes", "sessions", "messages", "staticfiles"]
urlpatterns = []


def configure(folder):
    processors = [
        "django.template.context_processors.request",
        "django.contrib.auth.context_processors.auth",
        "django.contrib.messages.context_processors.messages",
    ]
    queueing = {"transaction_mode": "IMMEDIATE", "timeout": 60}  # or writers that meet get an error
    settings.configure(
        SECRET_KEY=os.urandom(24).hex(),
        ALLOWED_HOSTS=["127.0.0.1", "localhost"],
        ROOT_URLCONF=__name__,
        STATIC_URL="/static/",
        INSTALLED_APPS=[f"django.contrib.{app}" for app in APPS],
        DATABASES={
            "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "site.sqlite3", "OPTIONS": queueing}
        },
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "django.contrib.messages.middleware.MessageMiddleware",
        ],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "APP_DIRS": True,
                "OPTIONS": {"context_processors": processors},
            }
        ],
        # The real hasher is slow by design, which would only blur a timing.
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        LOGGING={"version": 1, "disable_existing_loggers": False, "loggers": {"django.server": {"level": "ERROR"}}},
    )
    django.setup()


def populate():
    from django.contrib.auth.models import Group, User
    from django.core.management import call_command

    call_command("migrate", verbosity=0)
    User.objects.create_superuser("admin", "admin@site.example", os.environ.get("ADMIN_PASSWORD", PASSWORD))
    Group.objects.bulk_create(Group(name=name) for name in GROUPS)
    User.objects.bulk_create(User(username=f"user{n:02}", email=f"user{n:02}@site.example") for n in range(30))


def serve():
    from django.contrib import admin
    from django.contrib.staticfiles.handlers import StaticFilesHandler
    from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
    from django.core.wsgi import get_wsgi_application
    from django.urls import path

    class Handler(WSGIRequestHandler):
        disable_nagle_algorithm = True

    urlpatterns.append(path("admin/", admin.site.urls))
    ThreadedWSGIServer.request_queue_size = 128
    server = ThreadedWSGIServer(("127.0.0.1", 0), Handler)
    server.set_app(StaticFilesHandler(get_wsgi_application()))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    data = Path(sys.argv[1])
    data.mkdir(parents=True, exist_ok=True)
    (data / "site.sqlite3").unlink(missing_ok=True)
    configure(data)
    populate()
    serve()
