"""Storage, the cache, rights and jobs: all that loads problems or changes them."""
