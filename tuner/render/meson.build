tuner_sources += files(
  'json.c',
  'template.c',
)
