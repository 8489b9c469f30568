tuner_sources += files(
  'diff.c',
  'hook.c',
  'hook_table.c',
  'release.c',
  'source_lines.c',
  'stock_lock.c',
  'tree.c',
)
