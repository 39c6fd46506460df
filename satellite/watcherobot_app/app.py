"""What `watcherobot app run` starts."""

from sayso_satellite.main import main

raise SystemExit(main(["--device", "watcherobot"]))
