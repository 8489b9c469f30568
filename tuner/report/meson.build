tuner_sources += files(
  'blockers.c',
  'chart.c',
  'comparing.c',
  'explain.c',
  'host_findings.c',
  'markdown.c',
  'report.c',
  'samples_file.c',
  'standings.c',
  'tuning.c',
)

embedded += files(
  'templates/apply.txt.in',
  'templates/audit.txt.in',
  'templates/build.txt.in',
  'templates/check.txt.in',
  'templates/compare.txt.in',
  'templates/host.txt.in',
  'templates/locks.txt.in',
  'templates/next.txt.in',
  'templates/package.txt.in',
  'templates/preview.txt.in',
  'templates/probe.txt.in',
  'templates/report.html.in',
  'templates/standings.txt.in',
  'templates/verdict.txt.in',
)
