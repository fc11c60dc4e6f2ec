"""freight schema"""


def schema() -> None:
    """Print the spec's JSON schema, with every installed plugin, for editors."""
    from freight.cli.terminal import reporting, show_json
    from freight.core.kit.schema import spec_schema

    with reporting():
        found = spec_schema()
    show_json(found)
