"""Where the examined model's predictions go wrong."""
