"""`sayso doctor`"""

import json
import os
import shutil
from argparse import Namespace

from agent.checkup import Check, check_up
from agent.cli.terminal import show
from agent.settings import CHECKOUT, load_settings
from executors.errors import SaysoError


def run(options: Namespace) -> int:
    try:
        checks = check_up(load_settings())
    except SaysoError as error:
        checks = [Check(name="settings", state="failed", detail=str(error))]
    ok = all(check.state != "failed" for check in checks)
    if options.json:
        print(json.dumps({"ok": ok, "checks": [check.model_dump() for check in checks]}))
    else:
        for check in checks:
            show(f"{check.state:8} {check.name}: {check.detail}")
        if CHECKOUT and not shutil.which("sayso") and any("`sayso" in it.detail for it in checks):
            launcher = CHECKOUT / ("start.bat" if os.name == "nt" else "run.sh")
            show(f"In this checkout, type {launcher} for `sayso`.")
    return int(not ok)
