"""What an image says, as data: pages, blocks, lines and words, and the views of them."""
