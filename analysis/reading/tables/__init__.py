"""Read plain tables as people save them."""
