"""The catalog: the workspace's database and files, read together with the bundled study."""
