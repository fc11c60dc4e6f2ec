"""What forecasters with a setting for each group share."""

from freight.core import Layout


def check_mid(setting: object, layout: Layout) -> None:
    if setting and "mid" not in layout.groups:
        raise ValueError("`mid` needs three groups. Set `groups: 3` on model.splitter, or remove it.")
