project('pg_spintune', 'c',
  version: '0.7.1',
  license: 'PostgreSQL',
  meson_version: '>= 1.0',
  default_options: ['warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
min_versions = {'gcc': '16', 'clang': '22'}
if cc.get_id() not in min_versions or cc.version().version_compare('<' + min_versions[cc.get_id()])
  error('pg_spintune needs GCC 16 or Clang 22, or later; this compiler is', cc.get_id(), cc.version() + '.',
    'Name another in CC, as in "CC=clang-22 meson setup build".')
endif

# Meson 1.0 does not accept gnu23 as a value of c_std.
add_project_arguments(
  '-std=gnu23',
  '-D_GNU_SOURCE',
  '-DPG_SPINTUNE_VERSION="@0@"'.format(meson.project_version()),
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
  '-Wshadow', '-Wmissing-prototypes', '-Wno-missing-field-initializers', '-Wno-overlength-strings',
  language: 'c',
)

root = include_directories('.')
glib = dependency('glib-2.0', version: '>= 2.74', include_type: 'system')
hwloc = dependency('hwloc', version: '>= 2.9')
gsl = dependency('gsl', version: '>= 2.7')
jansson = dependency('jansson', version: '>= 2.14')
libarchive = dependency('libarchive', version: '>= 3.6')
libpq = dependency('libpq')
libm = cc.find_library('m')
threads = dependency('threads')

# Each directory adds the sources and templates that the executable carries.
embedded_paths = []
subdir('kernels')
subdir('probes')
subdir('tuner')

pg_spintune = executable('pg_spintune', main_source, dependencies: tuner, install: true)

install_man('docs/pg_spintune.1')
install_data('tuner/fleet/tune-fleet.yml')
install_data('tuner/install/completion.bash', rename: 'pg_spintune',
  install_dir: get_option('datadir') / 'bash-completion/completions')

tune_arguments = ['-o', get_option('output')]
foreach option : ['cc', 'cflags', 'pg_source', 'budget']
  if get_option(option) != ''
    tune_arguments += '--@0@=@1@'.format(option.replace('_', '-'), get_option(option))
  endif
endforeach
run_target('profile', command: [
  'env', '-C', meson.project_source_root(), pg_spintune, 'tune', tune_arguments,
])

subdir('tests')
