tuner_sources += files(
  'candidate_build.c',
  'command_cell.c',
  'installations.c',
  'kernel.c',
  'kernel_check.c',
  'launch.c',
  'other_work.c',
  'scenarios.c',
  'server_cell.c',
  'server_plan.c',
  'server_round.c',
  'server_sizing.c',
  'server_summary.c',
  'servers.c',
  'switched.c',
)

embedded_names = [
  'templates/switch.ninja.in',
  'templates/switch_after.c.in',
  'templates/switch_before.c.in',
  'templates/switch_header.h.in',
  'templates/switch_library.c.in',
]
