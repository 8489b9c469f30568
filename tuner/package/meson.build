tuner_sources += files(
  'debian.c',
  'debian_edit.c',
  'package.c',
  'rpm.c',
  'rpm_edit.c',
)

embedded += files(
  'templates/Makefile.custom.in',
  'templates/changelog.in',
  'templates/control.in',
  'templates/guard.sh.in',
  'templates/patch_heading.in',
  'templates/preinst.in',
  'templates/rules.in',
  'templates/spec_build.in',
  'templates/spec_guard.in',
  'templates/spec_patch.in',
  'templates/spec_pgo.in',
  'templates/spec_prep.in',
  'templates/spec_top.in',
)
