tuner_sources += files(
  'cluster.c',
  'cluster_clients.c',
  'connection.c',
  'input_files.c',
  'installation.c',
  'sandbox.c',
  'settings.c',
  'snapshot.c',
)
