"""From headlines to scores."""
