"""Lets the engine's own programs, such as `vimp-sim`, run on Node 20."""

import os
from urllib.parse import quote

# They import a game's client half, and with it pixi.js, which reads this global as it loads.
_NAVIGATOR = "globalThis.navigator ??= { userAgent: 'Node.js' };"


def environment_for_engine_tools() -> dict[str, str]:
    """Ours, with that global defined, and without the token, which a game's code must not see."""
    kept = {name: value for name, value in os.environ.items() if name != "VIMP_TOKEN"}
    preload = f"--import=data:text/javascript,{quote(_NAVIGATOR)}"
    options = f"{os.environ.get('NODE_OPTIONS', '')} {preload}".strip()
    return kept | {"NODE_OPTIONS": options}
