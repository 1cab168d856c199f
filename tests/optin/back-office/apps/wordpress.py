"""WordPress, read and written through its PHP functions."""

import getpass
import json
import shutil
import subprocess

import requests
from answers import NUMBER_ONLY, number_is
from draw import Draw
from job_suite.job import Job, expect
from job_suite.servers import Servers
from markup import blocks
from place import CACHE, FIRST_PORT, USER, folder, password, storage_state

PORT, DATABASE_PORT = FIRST_PORT + 1, FIRST_PORT + 6
URL = f"http://127.0.0.1:{PORT}"
NO_MAIL = "<?php add_filter('pre_wp_mail', '__return_true');"
CONFIG = """<?php
define('DB_NAME', 'wordpress');
define('DB_USER', 'office');
define('DB_PASSWORD', '{password}');
define('DB_HOST', '127.0.0.1:{database_port}');
define('DB_CHARSET', 'utf8mb4');
define('WP_HOME', '{url}');
define('WP_SITEURL', '{url}');
define('WP_DEFAULT_THEME', 'twentytwentythree');
define('WP_HTTP_BLOCK_EXTERNAL', true);
define('AUTOMATIC_UPDATER_DISABLED', true);
define('DISABLE_WP_CRON', true);
$table_prefix = 'wp_';
defined('ABSPATH') || define('ABSPATH', __DIR__ . '/');
require_once ABSPATH . 'wp-settings.php';
"""


def copy_site() -> None:
    """Debian's links point into other packages, which were unpacked beside it."""
    root, site = CACHE / "wordpress", folder("wordpress/site")
    for link in [path for path in root.rglob("*") if path.is_symlink() and path.readlink().is_absolute()]:
        target = link.readlink()
        if not target.is_relative_to(root):
            link.unlink()
            link.symlink_to(root / target.relative_to("/"))
    subprocess.run(["cp", "-rLT", root / "usr/share/wordpress", site], stderr=subprocess.DEVNULL)  # Some links dangle.
    (site / "wp-config.php").write_text(CONFIG.format(password=password(), database_port=DATABASE_PORT, url=URL))
    (folder("wordpress/site/wp-content/mu-plugins") / "no-mail.php").write_text(NO_MAIL)


def serve(servers: Servers) -> None:
    home = folder("wordpress")
    options = ["--no-defaults", f"--datadir={home}/data", f"--user={getpass.getuser()}"]
    fresh = not (home / "ready").exists()
    if fresh:
        copy_site()
        shutil.rmtree(home / "data", ignore_errors=True)
        folder("wordpress/data")
        subprocess.run(["mariadb-install-db", *options, "--skip-test-db"], check=True, stdout=subprocess.DEVNULL)
        grant = f"GRANT ALL ON wordpress.* TO office@'127.0.0.1' IDENTIFIED BY '{password()}'"
        (home / "init.sql").write_text(f"CREATE DATABASE IF NOT EXISTS wordpress;\n{grant};\n")
    options += ["--bind-address=127.0.0.1", f"--port={DATABASE_PORT}", "--socket=db.sock", "--skip-name-resolve"]
    options += [f"--init-file={home}/init.sql", "--innodb-flush-log-at-trx-commit=0"]
    servers.start(["/usr/sbin/mariadbd", *options], DATABASE_PORT, home)
    if fresh:
        php(
            "function wp_new_blog_notification() {} require ABSPATH . 'wp-admin/includes/upgrade.php';"
            "wp_install('Back office', $user, 'office@example.com', false, '', $password);"
            "update_option('show_avatars', 0); update_option('permalink_structure', '');"
            "update_user_meta(1, 'wp_persisted_preferences', ['core/edit-post' => ['welcomeGuide' => false]]);",
            "define('WP_INSTALLING', true);",
            user=USER,
            password=password(),
        )
        (home / "ready").touch()
    command = ["php", "-d", "opcache.enable_cli=1", "-S", f"127.0.0.1:{PORT}", "-t", home / "site"]
    servers.start(command, PORT, home, PHP_CLI_SERVER_WORKERS="4")


def php(code: str, before: str = "", **variables):
    script = f"""{before} $_SERVER['HTTP_HOST'] = '127.0.0.1:{PORT}'; require 'wp-load.php';
        echo json_encode((function () {{ extract(json_decode(file_get_contents('php://stdin'), true)); {code} }})());"""
    site = folder("wordpress/site")
    return json.loads(subprocess.check_output(["php", "-r", script], input=json.dumps(variables).encode(), cwd=site))


def login(tag: str) -> list[str]:
    session = requests.Session()
    session.post(f"{URL}/wp-login.php", {"log": USER, "pwd": password()}, allow_redirects=False)
    return storage_state(tag, session)


def posts(d: Draw) -> list[dict]:
    return php(
        """return array_map(fn($p) => ['id' => $p->ID, 'title' => $p->post_title, 'status' => $p->post_status,
            'content' => $p->post_content, 'date' => $p->post_date,
            'tags' => wp_get_post_tags($p->ID, ['fields' => 'names']),
            'photo' => ($id = get_post_thumbnail_id($p)) ? [get_post_meta($id, '_wp_attachment_image_alt', true),
                bin2hex(file_get_contents(get_attached_file($id)))] : null,
            'comments' => array_map(fn($c) => [$c->comment_content, $c->comment_approved, $c->comment_ID],
                get_comments(['post_id' => $p->ID, 'status' => 'any'])),
        ], get_posts(['category_name' => $tag, 'numberposts' => -1, 'post_status' => 'any', 'order' => 'ASC']));""",
        tag=d.tag,
    )


def add(d: Draw, rows: list[dict]) -> None:
    php(
        """wp_set_current_user(1);
        $category = (term_exists($tag, 'category') ?: wp_insert_term($tag, 'category'))['term_id'];
        foreach ($rows as $row) {
            $id = wp_insert_post($row + ['post_category' => [$category], 'post_status' => 'publish']);
            foreach ($row['comments'] ?? [] as $text) wp_insert_comment(['comment_post_ID' => $id,
                'comment_content' => $text, 'comment_author' => 'Visitor', 'comment_approved' => 0]);
        }""",
        tag=d.tag,
        rows=rows,
    )


def update(changes: list[dict]) -> None:
    php("wp_set_current_user(1); foreach ($changes as $change) wp_update_post($change);", changes=changes)


def job(d: Draw, task: str, values: dict, rows: list[dict], check, solve, **more) -> Job:
    def prepare() -> None:
        php("foreach ($ids as $id) wp_delete_post($id, true);", ids=[post["id"] for post in posts(d)])
        add(d, rows)

    url, values = f"{URL}/wp-admin/edit.php?category_name={d.tag}", {"category": d.tag, **values}
    return Job(task, url, values, prepare, check, solve, lambda: login(d.tag), **more)


def write_post(d: Draw) -> Job:
    title, heading, thing, first, second = d.things(5)
    body = f"<h2>{heading}</h2><p>The {thing} is <b>sold out</b> today.</p><ul><li>{first}</li><li>{second}</li></ul>"

    def check(_: str) -> None:
        found = [(post["title"], post["status"], blocks(post["content"])) for post in posts(d)]
        expect("posts in the category", found, [(title, "publish", blocks(body))])

    return job(
        d,
        'Publish a post "{title}" in the existing category "{category}". It has a level 2 heading "{heading}", then '
        'the paragraph "The {thing} is sold out today." with only "sold out" in bold, then a bulleted list of '
        '"{first}" and "{second}".',
        {"title": title, "heading": heading, "thing": thing, "first": first, "second": second},
        [],
        check,
        lambda: add(d, [{"post_title": title, "post_content": body}]),
    )


def tag_many(d: Draw) -> Job:
    sale = d.choice(["clearance", "outlet", "seconds"])
    titles = [
        f"{'Discontinued' if n % 4 == 1 else 'Stocked'}: {thing}" for n, thing in enumerate(d.things(46 + 4 * d.more))
    ]
    wanted = {(t, "draft", sale) if t.startswith("Disc") else (t, "publish") for t in titles}
    change = {"post_status": "draft", "tags_input": [sale]}
    return job(
        d,
        'In the category "{category}", make every post whose title starts with "Discontinued" a draft, and give it the '
        'tag "{tag}". Change no other.',
        {"tag": sale},
        [{"post_title": title} for title in titles],
        lambda _: expect(
            "posts that differ", {(p["title"], p["status"], *p["tags"]) for p in posts(d)} ^ wanted, set()
        ),
        lambda: update([{"ID": p["id"], **change} for p in posts(d) if p["title"].startswith("Disc")]),
    )


def moderate_many(d: Draw) -> Job:
    title, *things = d.things(27 + d.more)
    adverts = ["Cheap {} at our shop, 90% off!", "Win a free {} in our casino!"]
    questions = ["Is the {} back in stock?", "My {} arrived, thank you."]
    marks = ["spam" if d.random() < 0.35 else "1" for _ in things]
    wanted = {d.choice(adverts if m == "spam" else questions).format(t): m for t, m in zip(things, marks, strict=True)}

    def check(_: str) -> None:
        found = {(text, mark) for post in posts(d) for text, mark, _ in post["comments"]}
        expect("comments that differ", found ^ set(wanted.items()), set())

    def solve() -> None:
        marks = {number: wanted[text] for text, _, number in posts(d)[0]["comments"]}
        php("foreach ($marks as $id => $mark) wp_set_comment_status($id, $mark);", marks=marks)

    task = 'Moderate the comments on the post "{title}" in the category "{category}": mark adverts as spam, and '
    task += "approve the rest. Leave other posts' comments alone."
    return job(d, task, {"title": title}, [{"post_title": title, "comments": list(wanted)}], check, solve)


def featured_image(d: Draw) -> Job:
    titles, picture = d.things(3), d.picture()
    alt = f"A {titles[1]} on a shelf"

    def check(_: str) -> None:
        photos = {p["title"]: (p["photo"][0], p["photo"][1] == picture.hex()) for p in posts(d) if p["photo"]}
        expect("alternative text, and whether it is the file", photos, {titles[1]: (alt, True)})

    def solve() -> None:
        php(
            """$file = wp_upload_bits('photo.png', null, hex2bin($picture))['file'];
            $id = wp_insert_attachment(['post_mime_type' => 'image/png'], $file);
            update_post_meta($id, '_wp_attachment_image_alt', $alt); set_post_thumbnail($post, $id);""",
            picture=picture.hex(),
            alt=alt,
            post=next(post["id"] for post in posts(d) if post["title"] == titles[1]),
        )

    task = 'Upload {category}.png as the featured image of the post "{title}" in the category "{category}", with the '
    task += 'alternative text "A {title} on a shelf", and update the post.'
    rows = [{"post_title": title} for title in titles]
    return job(d, task, {"title": titles[1]}, rows, check, solve, uploads={f"{d.tag}.png": picture})


def schedule_post(d: Draw) -> Job:
    title, when = d.things(1)[0], f"2033-{d.randint(1, 12):02}-{d.randint(13, 28)} {d.randint(13, 22)}:30"
    tag = d.choice(["autumn range", "spring range", "winter range"])

    def check(_: str) -> None:
        found = [(post["title"], post["status"], post["date"][:16], post["tags"]) for post in posts(d)]
        expect("posts", found, [(title, "future", when, [tag])])

    change = {"post_status": "future", "post_date": f"{when}:00", "edit_date": True, "tags_input": [tag]}
    return job(
        d,
        'Schedule the draft "{title}" in the category "{category}" for {time} UTC, with the tag "{tag}".',
        {"title": title, "time": when, "tag": tag},
        [{"post_title": title, "post_status": "draft"}],
        check,
        lambda: update([{"ID": posts(d)[0]["id"], **change}]),
    )


def count_posts(d: Draw) -> Job:
    tags = ["fragile", "heavy", "imported", "oiled"]
    rows = [{"post_title": thing, "tags_input": d.sample(tags, d.randint(1, 3))} for thing in d.things(64 + 5 * d.more)]
    has, lacks = d.sample(tags, 2)

    def truth() -> int:
        return sum(has in post["tags"] and lacks not in post["tags"] for post in posts(d))

    task = 'How many posts in the category "{category}" have the tag "{has}" but not the tag "{lacks}"?' + NUMBER_ONLY
    return job(d, task, {"has": has, "lacks": lacks}, rows, number_is(truth), truth)


JOBS = [write_post, tag_many, moderate_many, featured_image, schedule_post, count_posts]
