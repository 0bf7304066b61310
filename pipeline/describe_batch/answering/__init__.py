"""One image's jobs: who is asked, what is sent, and what is accepted."""
