tuner_sources += files(
  'benchmark.c',
  'comparison.c',
  'confirm.c',
  'contention.c',
  'latencies.c',
  'race.c',
  'rank.c',
  'ratio.c',
  'samples.c',
  'states.c',
  'verdict.c',
)
