"""Lets the engine's own programs, such as `vimp-sim`, run on Node 20."""

import os
from urllib.parse import quote

# They import a game's client half, and with it pixi.js, which reads this global as it loads.
_NAVIGATOR = "globalThis.navigator ??= { userAgent: 'Node.js' };"


def environment_for_engine_tools() -> dict[str, str]:
    preload = f"--import=data:text/javascript,{quote(_NAVIGATOR)}"
    options = f"{os.environ.get('NODE_OPTIONS', '')} {preload}".strip()
    return {**os.environ, "NODE_OPTIONS": options}
