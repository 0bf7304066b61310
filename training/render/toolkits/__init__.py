"""Real programs' Qt and GTK forms. These modules run in Debian's Python, which has both."""
