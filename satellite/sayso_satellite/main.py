"""The `sayso-satellite` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import platformdirs

from sayso_satellite import diagnostics, page_server, settings
from sayso_satellite.device import Device
from sayso_satellite.turns import Satellite


def parser() -> argparse.ArgumentParser:
    cli = argparse.ArgumentParser(
        prog="sayso-satellite", description="Talk to a Sayso server. SAYSO_TOKEN holds its token."
    )
    cli.add_argument("--gateway", metavar="URL", help="default: http://127.0.0.1:8501")
    cli.add_argument("--certificate", metavar="FILE", help="the server's own, for HTTPS")
    cli.add_argument("--session", metavar="ID", help="default: satellite-HOSTNAME")
    cli.add_argument("--device", choices=["sound-card", "watcherobot"], default="sound-card")
    cli.add_argument("--microphone", metavar="NAME", help="part of its name")
    cli.add_argument("--speaker", metavar="NAME", help="part of its name")
    cli.add_argument("--port", type=int, default=page_server.PORT, help="of the diagnostics page")
    saved = platformdirs.user_config_path("sayso-satellite", appauthor=False) / "settings.json"
    cli.add_argument(
        "--settings", type=Path, default=saved, metavar="FILE", help="default: %(default)s"
    )
    return cli


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    given = {name: getattr(options, name) for name in ("gateway", "certificate", "session")}
    given["token"] = os.environ.get("SAYSO_TOKEN", "").strip()
    try:
        chosen = settings.load(options.settings).changed(
            {name: it for name, it in given.items() if it}
        )
        with _device(options) as device:
            satellite = Satellite(device, chosen)
            page = diagnostics.Diagnostics(satellite, options.settings)
            with page_server.serving(page, options.port) as address:
                print(f"Session {chosen.session} at {chosen.gateway}")
                print(f"Diagnostics: {address or 'none'}", flush=True)
                satellite.run()
    except (settings.BadSettings, OSError, ImportError, RuntimeError) as error:
        print(f"sayso-satellite: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _device(options: argparse.Namespace) -> AbstractContextManager[Device]:
    if options.device == "watcherobot":
        from sayso_satellite import robot

        return robot.opened()
    from sayso_satellite import sound_card

    return sound_card.opened(options.microphone, options.speaker)
