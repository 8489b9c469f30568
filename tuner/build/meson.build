tuner_sources += files(
  'build.c',
  'builder.c',
  'cache.c',
  'cache_key.c',
  'configure.c',
  'estimate.c',
  'folders.c',
  'minimal.c',
  'pgo.c',
  'prefix.c',
  'prefix_install.c',
  'regress.c',
  'runner.c',
  'source.c',
  'store.c',
  'toolchain.c',
  'train.c',
)

embedded += files(
  'sql/train_reports.sql',
  'sql/train_setup.sql',
  'sql/train_shop.sql',
)
