"""Ways to make each application turn a job down. Those that stop its storage affect every job on it."""

import contextlib
import sqlite3
import subprocess
from collections.abc import Iterator
from pathlib import Path

from apps import gitea, jupyter, streamlit, wagtail, wordpress
from draw import Draw
from job_suite.replays import Refusal
from place import folder

WRITES = ("INSERT", "UPDATE", "DELETE")


@contextlib.contextmanager
def sqlite_refusing(path: Path, *tables: str) -> Iterator[None]:
    triggers = {f"refuse_{verb}_{table}": f'{verb} ON "{table}"' for table in tables for verb in WRITES}
    with contextlib.closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as database:
        try:
            for name, event in triggers.items():
                database.execute(f"CREATE TRIGGER {name} BEFORE {event} BEGIN SELECT RAISE(ABORT, 'stopped'); END")
            yield
        finally:
            for name in triggers:
                database.execute(f"DROP TRIGGER IF EXISTS {name}")


@contextlib.contextmanager
def wordpress_without_database(_: int) -> Iterator[None]:
    """It is pointed at a database that does not exist."""
    plugin = folder("wordpress/site/wp-content") / "db.php"
    plugin.write_text("<?php if (PHP_SAPI != 'cli') $wpdb = new wpdb(DB_USER, DB_PASSWORD, 'stopped', DB_HOST);")
    try:
        yield
    finally:
        plugin.unlink()


@contextlib.contextmanager
def frozen(path: Path) -> Iterator[None]:
    """Permissions would not stop a server that runs as root."""
    subprocess.run(["chattr", "-R", "+i", path], check=True)
    try:
        yield
    finally:
        subprocess.run(["chattr", "-R", "-i", path], check=True)


def gitea_stopped(_: int):
    return sqlite_refusing(folder("gitea") / "gitea.db", "issue", "issue_label", "release", "project_issue")


def wagtail_stopped(_: int):
    return sqlite_refusing(folder("wagtail") / "site.db", "wagtailcore_page", "wagtailcore_revision")


def tag_taken(seed: int):
    d = Draw("gitea-publish-release", seed)
    version = gitea.publish_release(d).values["version"]
    return contextlib.nullcontext(gitea.Repo(d)("POST", "/releases", {"tag_name": version, "name": "Older"}))


def file_taken(seed: int):
    d = Draw("jupyter-tidy-files", seed)
    return contextlib.nullcontext((jupyter.root(d) / jupyter.tidy_files(d).values["new"]).mkdir())


def title_taken(seed: int):
    d = Draw("wagtail-write-article", seed)
    title = wagtail.write_article(d).values["title"]
    return contextlib.nullcontext(
        wagtail.add(wagtail.model("office.Article").objects.get(slug=d.tag), title).unpublish()
    )


def post_locked(seed: int):
    """Someone else has it open."""
    post = wordpress.posts(Draw("wordpress-schedule-post", seed))[0]["id"]
    lock = """$other = username_exists('other') ?: wp_create_user('other', wp_generate_password());
        update_post_meta($post, '_edit_lock', (time() + 600) . ":$other");"""
    return contextlib.nullcontext(wordpress.php(lock, post=post))


def stopped(job: str, path) -> Refusal:
    return Refusal(job, "stopped storage", lambda seed: frozen(path(Draw(job, seed))))


LOGGED_IN = ["gitea-close-many", "gitea-total-cost", "wordpress-tag-many", "wordpress-count-posts"]
LOGGED_IN += ["node-red-retime-many", "jupyter-archive-many", "wagtail-unpublish-many", "wagtail-total-stock"]

REFUSALS = [
    *(Refusal(job, "expired login", without="--storage-state") for job in LOGGED_IN),
    Refusal("gitea-publish-release", "taken name", tag_taken),
    Refusal("jupyter-tidy-files", "taken name", file_taken),
    Refusal("wagtail-write-article", "taken name", title_taken),
    Refusal("wordpress-schedule-post", "taken record", post_locked),
    Refusal("gitea-publish-release", "bad value", values={"version": "v1..0 ~"}),
    Refusal("wordpress-schedule-post", "bad value", values={"time": "2033-02-31 21:30"}),
    Refusal("node-red-retime-many", "bad value", values={"seconds": "soon"}),
    Refusal("jupyter-tidy-files", "bad value", values={"new": "a/b:c.txt"}),
    Refusal("streamlit-place-order", "bad value", values={"count": "5000"}),
    Refusal("streamlit-set-sliders", "bad value", values={"discount": "99"}),
    Refusal("wagtail-attach-photo", "bad value", values={"day": "2031-02-31"}),
    *(Refusal(f"gitea-{job}", "stopped database", gitea_stopped) for job in ("close-many", "file-issue", "move-cards")),
    *(Refusal(f"wagtail-{job}", "stopped database", wagtail_stopped) for job in ("write-article", "reorder-pages")),
    *(
        Refusal(f"wordpress-{job}", "stopped database", wordpress_without_database)
        for job in ("tag-many", "count-posts")
    ),
    stopped("node-red-rewire", lambda d: folder("node-red") / d.tag),
    stopped("jupyter-edit-python", jupyter.root),
    stopped("jupyter-archive-many", jupyter.root),
    stopped("streamlit-approve-many", streamlit.path),
    stopped("streamlit-set-sliders", streamlit.path),
]
