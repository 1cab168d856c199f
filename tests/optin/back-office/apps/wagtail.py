"""Wagtail, read and written through its models."""

import functools
import os
import shutil
import subprocess
import sys

import requests
from answers import NUMBER_ONLY, number_is
from draw import Draw
from job_suite.job import Job, expect
from job_suite.servers import Servers
from markup import blocks
from place import FIRST_PORT, HERE, USER, folder, password, storage_state

PORT = FIRST_PORT + 5
ADMIN = f"http://127.0.0.1:{PORT}/admin"


def serve(servers: Servers) -> None:
    home = folder("wagtail")
    env = {"DJANGO_SETTINGS_MODULE": "office.settings", "DJANGO_SUPERUSER_PASSWORD": password()}
    django = [sys.executable, "-m", "django"]
    shutil.copytree(HERE / "wagtail_site", home, dirs_exist_ok=True)
    if not (home / "ready").exists():
        user = f"createsuperuser --noinput --username {USER} --email {USER}@example.com"
        for step in ("makemigrations office", "migrate", user):
            subprocess.run([*django, *step.split(), "-v0"], cwd=home, env=os.environ | env, check=True)
        (home / "ready").touch()
    servers.start([*django, "runserver", "--noreload", f"127.0.0.1:{PORT}"], PORT, home, **env)


@functools.cache
def model(name: str):
    """Django is loaded late, since that is slow and the other applications do not need it."""
    import django
    from django.apps import apps

    sys.path.append(str(folder("wagtail")))
    os.environ["DJANGO_SETTINGS_MODULE"] = "office.settings"
    django.setup()
    return apps.get_model(name)


def login(tag: str) -> list[str]:
    session = requests.Session()
    session.get(f"{ADMIN}/login/")
    form = {"username": USER, "password": password(), "csrfmiddlewaretoken": session.cookies["csrftoken"]}
    session.post(f"{ADMIN}/login/", form, allow_redirects=False)
    return storage_state(tag, session)


def children(d: Draw):
    articles = model("office.Article").objects
    return articles.child_of(articles.get(slug=d.tag, depth=3)).order_by("path")


def add(parent, title: str, **fields):
    page = parent.add_child(instance=model("office.Article")(title=title, **fields))
    page.save_revision().publish()
    return page


def job(d: Draw, task: str, values: dict, pages: dict[str, dict], check, solve, **more) -> Job:
    def prepare() -> None:
        model("office.Article").objects.filter(slug=d.tag, depth=3).delete()
        model("wagtailimages.Image").objects.filter(title__contains=d.tag).delete()
        section = add(model("wagtailcore.Page").objects.get(depth=2), d.tag)
        for title, fields in pages.items():
            add(section, title, **fields)

    values = {"section": d.tag, **values}
    return Job(task, f"{ADMIN}/section/{d.tag}/", values, prepare, check, solve, lambda: login(d.tag), **more)


def write_article(d: Draw) -> Job:
    title, heading, thing, first, second = d.things(5)
    body = f"<h2>{heading}</h2><p>Store the {thing} <b>upright</b> and dry.</p>"
    body += f"<ul><li>{first}</li><li>{second}</li></ul>"
    return job(
        d,
        'Under the page "{section}", publish an article "{title}". Its body is a level 2 heading "{heading}", then the '
        'paragraph "Store the {thing} upright and dry." with only "upright" in bold, then a bulleted list of "{first}" '
        'and "{second}".',
        {"title": title, "heading": heading, "thing": thing, "first": first, "second": second},
        {},
        lambda _: expect("pages", [(p.title, blocks(p.body)) for p in children(d).live()], [(title, blocks(body))]),
        lambda: add(model("office.Article").objects.get(slug=d.tag), title, body=body),
    )


def reorder_pages(d: Draw) -> Job:
    titles = d.things(6)
    moved = d.choice(titles[3:])
    wanted = [moved, *(title for title in titles if title != moved)]
    return job(
        d,
        'Change the menu order of the children of "{section}" so that "{page}" is first; the rest keep their order.',
        {"page": moved},
        dict.fromkeys(titles, {}),
        lambda _: expect("order", [page.title for page in children(d)], wanted),
        lambda: children(d).get(title=moved).move(children(d).first(), "left"),
    )


def unpublish_many(d: Draw) -> Job:
    titles = [thing + (" (retired)" if place % 5 == 2 else "") for place, thing in enumerate(d.things(56 + 5 * d.more))]
    wanted = {(title, "retired" not in title) for title in titles}
    return job(
        d,
        'Unpublish every child page of "{section}" whose title ends in "(retired)", and no other.',
        {},
        dict.fromkeys(titles, {}),
        lambda _: expect("pages that differ", {(page.title, page.live) for page in children(d)} ^ wanted, set()),
        lambda: [page.unpublish() for page in children(d).filter(title__contains="retired")],
    )


def attach_photo(d: Draw) -> Job:
    titles, name, picture = d.things(3), f"{d.tag}.png", d.picture()
    day = f"2031-{d.randint(1, 12):02}-{d.randint(13, 28)}"

    def check(_: str) -> None:
        page = children(d).get(title=titles[1])
        expect("review date", str(page.review_on), day)
        expect("photo's title", page.photo and page.photo.title, f"Photo {d.tag}")
        expect("photo is the file", page.photo.file.read() == picture, True)

    def solve() -> None:
        from django.core.files.base import ContentFile

        photo = model("wagtailimages.Image").objects.create(title=f"Photo {d.tag}", file=ContentFile(picture, name))
        children(d).filter(title=titles[1]).update(photo=photo, review_on=day)

    return job(
        d,
        'Edit the page "{page}" under "{section}": upload {section}.png as its photo, with the title '
        '"Photo {section}", set "Review on" to {day}, and publish.',
        {"page": titles[1], "day": day},
        dict.fromkeys(titles, {}),
        check,
        solve,
        uploads={name: picture},
    )


def total_stock(d: Draw) -> Job:
    def truth() -> int:
        return sum(page.stock for page in children(d))

    pages = {thing: {"stock": d.randint(11, 99)} for thing in d.things(8 - d.more)}
    task = 'Each child page of "{section}" has a Stock field in its editor. What is their sum?' + NUMBER_ONLY
    return job(d, task, {}, pages, number_is(truth), truth)


JOBS = [write_article, reorder_pages, unpublish_many, attach_photo, total_stock]
