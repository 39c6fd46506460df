THEME_OPTIONS: dict[str, object] = {}
