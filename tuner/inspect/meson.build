tuner_sources += files(
  'attribution.c',
  'audit.c',
  'binaries.c',
  'cause_table.c',
  'causes.c',
  'diagnose.c',
  'known_sites.c',
  'live_maps.c',
  'login.c',
  'recording.c',
  'sampler.c',
  'sleepers.c',
  'target.c',
  'wait_details.c',
  'waits.c',
)

embedded_names = [
  'sql/lock_targets.sql',
  'sql/oldest_transaction.sql',
  'sql/partition_scans.sql',
]
