"""Everything that loads or changes problems: storage, caching, access rights and jobs."""
