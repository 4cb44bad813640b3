"""Two KC models side by side."""
