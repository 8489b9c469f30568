# From the lowest layer up: a directory may include only those before it.
tuner_sources = []
foreach directory : [
  'render', 'measure', 'profile', 'source', 'server', 'workload', 'inspect', 'build', 'benchmark', 'search',
  'package', 'fleet', 'report', 'cli',
]
  embedded_names = []
  subdir(directory)
  foreach name : embedded_names
    embedded_paths += 'tuner' / directory / name
  endforeach
endforeach
main_source = files('cli/main.c')

embedded_entries = ''
foreach path : embedded_paths
  embedded_entries += '{ "@0@", (const char *) (const unsigned char[]){\n#embed <@0@> suffix(,)\n0 } },\n'.format(path)
endforeach
embedded_source = configure_file(input: '../probes/os/embedded_files.c.in', output: 'embedded_files.c',
  configuration: {'ENTRIES': embedded_entries})

libraries = [glib, gsl, hwloc, jansson, libarchive, libm, libpq, threads]
tuner = declare_dependency(
  link_with: static_library('tuner', probes_sources, tuner_sources, embedded_source,
    c_args: '--embed-dir=' + meson.project_source_root(),
    include_directories: root, implicit_include_directories: false, dependencies: libraries),
  include_directories: root,
  dependencies: libraries,
)
