"""Self-contained HTML pages: no script, and no request when they open."""
