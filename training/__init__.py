"""Make labelled pages, and train the reader's own models on them."""
