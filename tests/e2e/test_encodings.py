"""Files that are not UTF-8: read with a warning, edited in place, and no way past the mask."""

import json

import pytest


def act(cli, model, actions, *flags):
    """Runs the actions, and returns all that the model was sent and what the user saw."""
    server = model([{"act": actions}])
    ended = cli.run("run", "Work.", "--workspace", "files", *server.flags, *flags, status=0)
    return server.calls[-1].message, ended.stderr


def append(text):
    return [{"write_file": {"file_name": "list.csv", "content": text, "append": True}}]


@pytest.mark.parametrize(
    ("old", "flags", "text", "added"),
    [
        ("José\r\n".encode() + b"\xff\x81\r\n", [], "Kim", b"Kim\n"),
        ("имя\r\n".encode("cp1251"), ["--encoding", "windows-1251"], "Ян", "Ян\n".encode("cp1251")),
        ("имя\r\n".encode("cp1251"), [], "Ян", b""),
        ("\ufeffname\r\n".encode("utf-16-le"), [], "Zoë", "Zoë\n".encode("utf-16-le")),
    ],
    ids=["stray-byte", "named", "unknown", "utf-16"],
)
def test_appending_leaves_the_old_bytes(cli, model, old, flags, text, added):
    path = cli.write("files/list.csv", old)

    told, _ = act(cli, model, append(text), *flags)

    assert path.read_bytes() == old + added
    assert ("so it was not changed" in told) == (not added)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1251"])
def test_replacing_keeps_the_encoding_and_the_line_ends(cli, model, encoding):
    path = cli.write("files/list.csv", "имя\r\nKim\r\nLee\r\n".encode(encoding))

    act(cli, model, [{"replace_file": {"file_name": "list.csv", "old_str": "Kim\nLee", "new_str": "Lee\nKim"}}])

    assert path.read_bytes() == "имя\r\nLee\r\nKim\r\n".encode(encoding)


def test_an_assumed_encoding_is_said_with_the_first_line_that_it_concerns(cli, model):
    cli.write("files/list.csv", "name\r\nKim\r\nZoë\r\nJosé\r\n".encode("cp1252"))
    read = [{"read_file": {"file_name": "list.csv"}}]

    assert "See line 3: Zoë\n" in act(cli, model, read)[1]
    assert "--encoding" not in act(cli, model, read, "--encoding", "latin1")[1]
    assert "See line 3: Zoë\n" in cli.run("batch", "files/list.csv", "--task", "$nope", status=2).stderr
    assert "iconv -l" in cli.run("run", "Work.", "--encoding", "klingon", status=2).stderr


@pytest.mark.parametrize("flags", [[], ["--encoding", "windows-1251"], ["--encoding", "latin2"]], ids=str)
@pytest.mark.parametrize(
    ("secret", "saved_as"),
    [("Grüezi-4711", "utf-8"), ("Grüezi-4711", "cp1252"), ("über-4711-geheim", "cp1252"), ("пароль-4711", "cp1251")],
)
def test_no_decoding_shows_a_secret(cli, model, secret, saved_as, flags):
    cli.write("secrets.json", json.dumps({"pin": secret}))
    cli.write("files/list.csv", b"\xe9 pin: " + secret.encode(saved_as) + b"\r\n")

    told, shown = act(cli, model, [{"read_file": {"file_name": "list.csv"}}], "--secrets", "secrets.json", *flags)

    assert "pin: <secret>pin</secret>" in told.replace("&lt;", "<") and "-4711" not in told + shown
