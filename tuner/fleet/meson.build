tuner_sources += files(
  'fleet.c',
  'merge.c',
)
