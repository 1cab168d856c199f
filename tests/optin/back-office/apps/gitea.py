"""Gitea, read and written through its API; project boards have none, so they go through its database."""

import base64
import contextlib
import sqlite3
import subprocess

import requests
from answers import NUMBER_ONLY, number_is
from draw import Draw
from job_suite.job import Job, expect
from job_suite.servers import Servers
from place import CACHE, FIRST_PORT, USER, call, folder, password, storage_state

PORT = FIRST_PORT
URL = f"http://127.0.0.1:{PORT}"
LABELS = ["bug", "duplicate", "stale", "supplier", "urgent"]
CONFIG = f"""I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {PORT}
ROOT_URL = {URL}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
[service]
DISABLE_REGISTRATION = true
[session]
PROVIDER = file
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
"""


def serve(servers: Servers) -> None:
    home = folder("gitea")
    gitea = [CACHE / "gitea/bin/gitea", "--work-path", home, "--config", home / "app.ini"]
    if not (home / "token").exists():
        (home / "app.ini").write_text(CONFIG + f"[database]\nPATH = {home}/gitea.db\n")
        subprocess.run([*gitea, "migrate"], check=True, stdout=subprocess.DEVNULL)
        user = f"--username {USER} --password {password()} --email {USER}@example.com --must-change-password=false"
        subprocess.run([*gitea, "admin", "user", "create", *user.split()], check=True, stdout=subprocess.DEVNULL)
        token = ["admin", "user", "generate-access-token", "--username", USER, "--scopes", "all", "--raw"]
        (home / "token").write_bytes(subprocess.check_output([*gitea, *token]).split()[-1])
    servers.start([*gitea, "web"], PORT, home)


def api(method: str, path: str, body: dict | None = None, **options):
    headers = {"Authorization": "token " + (folder("gitea") / "token").read_text()}
    return call(method, f"{URL}/api/v1/{path}", json=body, headers=headers, **options)


def sql(query: str, *values) -> list[tuple]:
    with contextlib.closing(sqlite3.connect(folder("gitea") / "gitea.db", timeout=30)) as db, db:
        return db.execute(query, values).fetchall()


def login(tag: str) -> list[str]:
    session = requests.Session()
    session.post(f"{URL}/user/login", {"user_name": USER, "password": password()}, allow_redirects=False)
    return storage_state(tag, session)


class Repo:
    def __init__(self, d: Draw) -> None:
        self.name = d.tag

    def __call__(self, method: str, path: str = "", body: dict | None = None, **options):
        return api(method, f"repos/{USER}/{self.name}{path}", body, **options)

    def issues(self) -> list[dict]:
        found = []
        while page := self("GET", f"/issues?state=all&limit=50&page={len(found) // 50 + 1}"):
            found += page
            if len(page) < 50:
                break
        return found

    def job(self, task: str, values: dict, fill, check, solve, **more) -> Job:
        def prepare() -> None:
            self("DELETE")
            api("POST", "user/repos", {"name": self.name, "auto_init": True, "default_branch": "main"})
            for name in LABELS:
                self("POST", "/labels", {"name": name, "color": "#336699"})
            fill()

        url, values = f"{URL}/{USER}/{self.name}", {"repository": self.name, **values}
        task = "In the repository {repository}: " + task
        return Job(task, url, values, prepare, check, solve, lambda: login(self.name), **more)


def labels(issue: dict) -> tuple[str, ...]:
    return tuple(sorted(label["name"] for label in issue["labels"]))


def encoded(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def edit_yaml(d: Draw) -> Job:
    repo, service, count = Repo(d), d.things(1)[0].replace(" ", "-"), d.randint(3, 9)
    before = "services:\n  web:\n    image: web:1.4\n    replicas: 2\n"
    block = "  {service}:\n    image: {service}:2.0\n    env: {{MODE: fast}}\n    ports:\n      - 8080\n      - 8443\n"
    after = before.replace("replicas: 2", f"replicas: {count}") + block.format(service=service)

    def check(_: str) -> None:
        text = base64.b64decode(repo("GET", "/contents/deploy.yaml")["content"]).decode()
        expect("deploy.yaml", text.rstrip("\n"), after.rstrip("\n"))

    def solve() -> None:
        sha = repo("GET", "/contents/deploy.yaml")["sha"]
        repo("PUT", "/contents/deploy.yaml", {"content": encoded(after), "sha": sha})

    return repo.job(
        "edit deploy.yaml and commit to main. Set the replicas of web to {replicas}, and append exactly these lines, "
        "of which the first is indented by two spaces:\n" + block,
        {"service": service, "replicas": count},
        lambda: repo("POST", "/contents/deploy.yaml", {"content": encoded(before)}),
        check,
        solve,
    )


def close_many(d: Draw) -> Job:
    repo, depot, other = Repo(d), *d.sample(["North", "South", "East", "West"], 2)
    chosen = d.sample(range(45), 12 + d.more)
    titles = [f"[{depot if n in chosen else other}] Restock {thing}" for n, thing in enumerate(d.things(45))]
    wanted = {(t, "closed", ("stale",)) if n in chosen else (t, "open", ()) for n, t in enumerate(titles)}

    def check(_: str) -> None:
        expect("issues that differ", {(i["title"], i["state"], labels(i)) for i in repo.issues()} ^ wanted, set())

    def solve() -> None:
        for n in chosen:
            repo("POST", f"/issues/{n + 1}/labels", {"labels": ["stale"]})
            repo("PATCH", f"/issues/{n + 1}", {"state": "closed"})

    return repo.job(
        'give the label "stale" to every issue whose title starts with "[{depot}]", and close them. Change no other.',
        {"depot": depot},
        lambda: [repo("POST", "/issues", {"title": title}) for title in titles],
        check,
        solve,
    )


def file_issue(d: Draw) -> Job:
    repo, thing, label, batch = Repo(d), d.things(1)[0], d.choice(LABELS[1:]), f"Batch {d.randint(1, 8)}"
    title, body = f"Replace the {thing}", f"Steps:\n- drain the {thing}\n- fit the spare"

    def check(_: str) -> None:
        issues = repo.issues()
        expect("issues", [(i["title"], i["body"].replace("\r", "").strip()) for i in issues], [(title, body)])
        expect("labels", labels(issues[0]), ("bug", label))
        expect("milestone", (issues[0]["milestone"] or {}).get("title"), batch)
        expect("assignees", [user["login"] for user in issues[0]["assignees"] or []], [USER])

    def solve() -> None:
        milestone = next(m["id"] for m in repo("GET", "/milestones") if m["title"] == batch)
        repo("POST", "/issues", {"title": title, "body": body, "milestone": milestone, "assignees": [USER]})
        repo("POST", "/issues/1/labels", {"labels": ["bug", label]})

    return repo.job(
        'open an issue "Replace the {thing}" with the labels "bug" and "{label}" and the milestone "{milestone}", '
        "assigned to yourself. Its text is exactly:\nSteps:\n- drain the {thing}\n- fit the spare",
        {"thing": thing, "label": label, "milestone": batch},
        lambda: [repo("POST", "/milestones", {"title": f"Batch {n}"}) for n in range(1, 9)],
        check,
        solve,
    )


def publish_release(d: Draw) -> Job:
    repo, version = Repo(d), f"v{d.randint(2, 9)}.{d.randint(0, 20)}.0"
    files = {f"{d.tag}-notes.txt": b"Release notes\n", f"{d.tag}-parts.csv": "\n".join(d.things(9)).encode()}

    def check(_: str) -> None:
        releases = repo("GET", "/releases")
        found = [(r["tag_name"], r["name"], r["prerelease"], r["draft"]) for r in releases]
        expect("releases", found, [(version, f"Preview {version}", True, False)])
        assets = sorted((asset["name"], asset["size"]) for asset in releases[0]["assets"])
        expect("attachments", assets, [(name, len(content)) for name, content in files.items()])

    def solve() -> None:
        release = repo("POST", "/releases", {"tag_name": version, "name": f"Preview {version}", "prerelease": True})
        for file in files.items():
            repo("POST", f"/releases/{release['id']}/assets", files={"attachment": file})

    task = 'publish a pre-release with the new tag {version} and the title "Preview {version}", and attach the files '
    task += "{repository}-notes.txt and {repository}-parts.csv."
    return repo.job(task, {"version": version}, list, check, solve, uploads=files)


def move_cards(d: Draw) -> Job:
    repo, titles = Repo(d), d.things(5)
    doing, done = d.sample(titles, 2)
    wanted = dict.fromkeys(titles, "Waiting") | {doing: "Packing", done: "Shipped"}
    cards = """SELECT issue.name, board.title, card.id, card.project_id FROM project_issue card
        JOIN issue ON issue.id = issue_id JOIN project_board board ON board.id = project_board_id WHERE repo_id = ?"""

    def fill() -> None:
        numbers = [repo("POST", "/issues", {"title": title})["id"] for title in titles]
        [(project,)] = sql(
            "INSERT INTO project (title, description, owner_id, repo_id, creator_id, is_closed, board_type, card_type,"
            " type, created_unix, updated_unix) VALUES ('Orders', '', 0, ?, 1, 0, 0, 0, 2, unixepoch(), unixepoch())"
            " RETURNING id",
            repo("GET")["id"],
        )
        column = 'INSERT INTO project_board (title, "default", sorting, project_id, creator_id) VALUES (?, ?, ?, ?, 1)'
        names = enumerate(["Waiting", "Packing", "Shipped"])
        columns = [sql(column + " RETURNING id", name, n == 0, n, project)[0][0] for n, name in names]
        card = "INSERT INTO project_issue (issue_id, project_id, project_board_id, sorting) VALUES (?, ?, ?, ?)"
        for place, number in enumerate(numbers):
            sql(card, number, project, columns[0], place)

    def solve() -> None:
        column = "SELECT id FROM project_board WHERE project_id = ? AND title = ?"
        for title, _, card, project in sql(cards, repo("GET")["id"]):
            sql(f"UPDATE project_issue SET project_board_id = ({column}) WHERE id = ?", project, wanted[title], card)

    return repo.job(
        'on the project board "Orders", move the card "{first}" to Packing and the card "{second}" to Shipped.',
        {"first": doing, "second": done},
        fill,
        lambda _: expect("columns", {row[0]: row[1] for row in sql(cards, repo("GET")["id"])}, wanted),
        solve,
    )


def total_cost(d: Draw) -> Job:
    repo, label = Repo(d), d.choice(LABELS)
    chosen = d.sample(range(28), 7 + d.more)
    issues = [{"title": f"Repair the {thing}", "body": f"Cost: {d.randint(20, 900)}"} for thing in d.things(28)]

    def fill() -> None:
        ids = {found["name"]: found["id"] for found in repo("GET", "/labels")}
        others = [name for name in LABELS if name != label]
        for n, issue in enumerate(issues):
            repo("POST", "/issues", issue | {"labels": [ids[label if n in chosen else others[n % 4]]]})

    def truth() -> int:
        return sum(int(issue["body"].split()[1]) for issue in repo.issues() if label in labels(issue))

    task = 'each issue states a cost. What is the total cost of those labelled "{label}"?' + NUMBER_ONLY
    return repo.job(task, {"label": label}, fill, number_is(truth), truth)


JOBS = [edit_yaml, close_many, file_issue, publish_release, move_cards, total_cost]
