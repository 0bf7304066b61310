"""Make labelled pages, and train the reader's two networks on them."""
