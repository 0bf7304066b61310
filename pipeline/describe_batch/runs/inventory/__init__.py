"""Which inputs there are, what each needs, and which have gone."""
