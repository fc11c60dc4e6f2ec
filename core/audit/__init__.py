"""`freight audit`: tests a spec for look-ahead."""
