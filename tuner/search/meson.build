tuner_sources += files(
  'compare.c',
  'design.c',
  'host_space.c',
  'plan.c',
  'search.c',
  'space.c',
  'tune.c',
  'tune_flags.c',
  'tune_kernels.c',
  'tune_server.c',
)
