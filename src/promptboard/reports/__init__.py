"""Reports. A view turns a result into blocks, and a renderer turns blocks into one format."""
