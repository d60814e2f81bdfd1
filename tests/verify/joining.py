"""Several small extensions as one, since each installation costs seconds."""

SCRIPTS = ("background", "content", "popup")


def joined(extensions):
    """Arguments for `write_extension`. Scripts follow one another, and no file or key may be given twice."""
    whole = {}
    for extension in extensions:
        for key, value in extension.items():
            if key not in whole:
                whole[key] = value
            elif key in SCRIPTS:
                whole[key] += f"\n{value}"
            else:
                assert key == "files" and whole[key].keys().isdisjoint(value), f"{key} clashes"
                whole[key] = whole[key] | value
    return whole


def lines_ahead_of(part, whole, file):
    """How far down `file` the joining has moved that part's lines."""
    script = file.removesuffix(".js")
    return whole[script].partition(part[script])[0].count("\n") if script in SCRIPTS else 0
