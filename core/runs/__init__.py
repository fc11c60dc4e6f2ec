"""The run folder: its schema, its migration and its ledger."""
