"""Gathers the jobs of the six applications."""

from functools import partial

from apps import gitea, jupyter, node_red, streamlit, wagtail, wordpress
from draw import Draw
from job_suite.commands import Suite
from place import STATE
from refusals import REFUSALS

APPS = {
    "gitea": gitea,
    "wordpress": wordpress,
    "node-red": node_red,
    "jupyter": jupyter,
    "streamlit": streamlit,
    "wagtail": wagtail,
}

if __name__ == "__main__":
    makers = {f"{name}-{make.__name__.replace('_', '-')}": make for name, app in APPS.items() for make in app.JOBS}
    jobs = {name: partial(lambda name, seed: makers[name](Draw(name, seed)), name) for name in makers}
    Suite(jobs, {name: app.serve for name, app in APPS.items()}, STATE, REFUSALS).main()
