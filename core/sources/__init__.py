"""From users' files, frames and addresses to a history."""
