kernel_source_names = [
  'harness/clock.c',
  'harness/worker_pool.c',
  'harness/fatal.c',
  'harness/cache_line.c',
  'harness/main.c',
  'harness/sleep.c',
  'harness/worker_stats.c',
  'harness/work.c',
  'scenarios/buffer_header.c',
  'scenarios/lwlock.c',
  'scenarios/mixed.c',
  'scenarios/saturated.c',
  'scenarios/shm_mq.c',
  'scenarios/stat_entry.c',
  'scenarios/wal_insert.c',
  'reference/s_lock.c',
]
kernel_sources = files(kernel_source_names)
kernel_includes = include_directories('harness', 'shim', 'reference')

foreach name : kernel_source_names + [
  'harness/clock.h',
  'harness/worker_pool.h',
  'harness/entries.h',
  'harness/exit_status.h',
  'harness/fatal.h',
  'harness/cache_line.h',
  'harness/lost_share.h',
  'harness/scenario.h',
  'harness/sleep.h',
  'harness/slice.h',
  'harness/worker_stats.h',
  'harness/work.h',
  'scenarios/buffer.h',
  'scenarios/lwlock.h',
  'scenarios/spinlock.h',
  'scenarios/wal.h',
  'shim/postgres.h',
  'reference/storage/s_lock.h',
  'templates/build.ninja.in',
  'templates/entries.c.in',
  'templates/unit.c.in',
]
  embedded_paths += 'kernels' / name
endforeach
