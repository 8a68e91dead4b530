"""The catalog: the workspace's database and files, read together with the bundled study.

The stored format
-----------------
`catalog.sqlite` is SQLite in WAL mode, and its `user_version` is the workspace's format, which
is 3. A workspace or a backup of a newer format is refused and left unchanged.

A problem's settings, and any classes and hierarchy, are JSON in `problems.details`. Details that
this release does not know are refused, never ignored. A model's `output` (how its own output was
converted to scores) and `rule` (the decision rule of a calibrated version or an ensemble) are
JSON too, and are empty where there is none.

The Parquet files in `files/` are named by their checksum, and never change:

- A problem's rows have `id`, `split` and `label`, and any `fold`, `group`, `weight`,
  `weight:NAME` (weights that are not in use) and `slice:NAME`. In a multiclass problem, `label`
  is the index of the class.
- A model's predictions have `split` and `score` (float64), or one column per class instead of
  `score`.
"""
