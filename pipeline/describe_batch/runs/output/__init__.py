"""The output folder, held by one run at a time, on disk or in a bucket."""
