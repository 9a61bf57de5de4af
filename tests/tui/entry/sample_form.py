"""A form with every kind of control."""


def _param(name, value, **options):
    return {"name": name, "value": value, "options": options}


_MODELS = [{"value": "m1", "label": "Steady"}, {"value": "m2", "label": "Fast [/]"}]

PARAMS = [
    _param("name", "", control="text", label="Name", validator="isValidName", storage="nick"),
    _param("model", "m1", control="select", label="Model", options=_MODELS, storage="model"),
    _param("side", "left", control="segmented", label="Hand", options=["left", "right"]),
    _param("loud", False, control="toggle", label="Horn", storage="loud"),
    _param("wait", 2000, control="range", label="Delay", unit="s", min=1, max=9),
    _param("color", "#00ff00", control="text", label="Colour", regExp="#[0-9a-f]{6}"),
    _param("secret", "x", control="text", hidden=True),
    _param("only", "old", control="radio", options=["one"]),
]
