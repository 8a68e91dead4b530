"""Problems and their models in memory, apart from the storage that loads them."""
