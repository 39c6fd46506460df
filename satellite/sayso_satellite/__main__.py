from sayso_satellite.main import main

raise SystemExit(main())
