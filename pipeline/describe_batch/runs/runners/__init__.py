"""Where pixels are touched: in this process and its children, or on a Ray cluster."""
