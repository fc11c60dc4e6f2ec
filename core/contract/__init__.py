"""What a plugin is and is handed, and how it is found and heard."""
