"""freight schema"""

import json

import typer


def schema() -> None:
    """Print the spec's JSON schema, with every installed plugin, for editors."""
    from freight.cli.terminal import reporting
    from freight.core.kit.schema import spec_schema

    with reporting():
        found = spec_schema()
    typer.echo(json.dumps(found, indent=2))
