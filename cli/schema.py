"""freight schema"""


def schema() -> None:
    """Print the spec's JSON schema, with every installed plugin, for editors."""
    from freight.cli.terminal import reporting, show_json
    from freight.core import api

    with reporting():
        found = api.schema()
    show_json(found)
