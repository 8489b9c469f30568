tuner_sources += files(
  'configuration.c',
  'describe.c',
  'directory.c',
  'format.c',
  'format1.c',
  'format2.c',
  'format3.c',
  'installed.c',
  'lock.c',
  'manifest.c',
  'parameter.c',
  'profile.c',
  'store.c',
  'warnings.c',
)

# Frozen: stored profiles are compared with what these give.
embedded_names = [
  'templates/format1.h.in',
  'templates/format2.h.in',
  'templates/format3.h.in',
  'templates/parameters.h.in', # a released snippet never changes
]
