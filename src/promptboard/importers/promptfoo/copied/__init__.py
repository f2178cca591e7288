"""Files that are copied into the folder of a suite that needs them."""
