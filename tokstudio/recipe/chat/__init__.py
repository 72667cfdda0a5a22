"""Chat formats: their template, and what it makes of a conversation."""
