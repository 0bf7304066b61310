"""Find secrets in what was read, and mask them."""
