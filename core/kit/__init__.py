"""For plugin authors: a starting package, the checks, and the schema and reference made from the classes."""
