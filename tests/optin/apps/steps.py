"""Short ways to write the scripted model's steps. A target is a pattern for an element's line."""


def step(*actions, sees=(), lacks=(), **more):
    """What the model must and must not be shown, and what it then does; with no action, it is done."""
    return {"page": list(sees), "not_page": list(lacks), **({"act": list(actions)} if actions else {}), **more}


def click(target):
    return {"click": {"index": f"@{target}"}}


def hover(target):
    return {"hover": {"index": f"@{target}"}}


def fill(target, text, clear=True):
    return {"input": {"index": f"@{target}", "text": text, "clear": clear}}


def choose(target, text):
    return {"select_dropdown": {"index": f"@{target}", "text": text}}


def press(keys):
    return {"send_keys": {"keys": keys}}


def scroll(target, pages):
    return {"scroll": {"index": f"@{target}", "pages": pages, "down": True}}
