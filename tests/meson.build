suites = get_option('suites')
bash = find_program('bash')
test_environment = {
  'BUILD': meson.project_build_root(),
  'TEST_ARM_DIR': get_option('test_arm_dir'),
  'TEST_CPUINFO': get_option('test_cpuinfo'),
  'TEST_PG_SOURCES': ':'.join(get_option('test_pg_sources')),
}

make_profile = executable('make_profile', 'tools/make_profile.c', dependencies: tuner, build_by_default: false)
fake_recording = executable('fake_recording', 'tools/fake_recording.c', build_by_default: false)
cached_server = executable('cached_server', 'tools/cached_server.c', dependencies: tuner, build_by_default: false)

if 'unit' in suites
  extra_sources = {
    'large_hosts': files('unit/simulation.c'),
    'simulation': files('unit/simulation.c'),
    'worker_stats': files('../kernels/harness/worker_stats.c'),
  }
  foreach name : ['causes', 'classify', 'cli', 'cpu', 'flag_choice', 'kernel', 'large_hosts', 'package', 'parameters', 'requirements', 'scenarios', 'simulation', 'worker_stats', 'text', 'verdict']
    program = executable('test_' + name, 'unit/test_@0@.c'.format(name), extra_sources.get(name, []),
      dependencies: tuner, include_directories: kernel_includes, build_by_default: false)
    test(name, program, suite: 'unit', protocol: 'tap', args: '--tap', timeout: 300, is_parallel: name != 'kernel')
  endforeach
endif

scripts = {
  'cli': ['apply', 'assertions', 'audit', 'build', 'c23', 'cache', 'compare', 'debian', 'decide', 'diagnose', 'extensions', 'faults', 'fleet',
    'formats', 'install', 'layers', 'lwlock', 'measurements', 'package', 'parameters', 'pick', 'privacy', 'probe', 'profile', 'reports', 'rpm', 'sandbox', 'server_faults',
    'settings', 'setup',
    'training', 'tune', 'workload'],
  'cross': ['diagnose', 'flags', 'kernels', 'merge', 'unsafe_flags'],
  'arm': ['boot'],
  'postgres': ['trees', 'server', 'race', 'arm_server', 'pgo', 'packages'],
}
# These assert on timings, so they need an idle host.
exclusive_scripts = ['cli/compare', 'cli/diagnose', 'cli/faults', 'cli/fleet', 'cli/tune']
foreach suite, names : scripts
  foreach name : suite in suites ? names : []
    path = suite / name + '.sh'
    foreach prefix, test_suite : {'test_': suite, 'long_test_': 'long'}
      if import('fs').read(path).contains('\n' + prefix)
        test(test_suite == 'long' ? suite + '-' + name : name, bash, args: files(path), suite: test_suite, protocol: 'tap',
          env: test_environment + {'TEST_FUNCTION_PREFIX': prefix}, depends: [pg_spintune, make_profile, cached_server, fake_recording],
          timeout: suite in ['arm', 'postgres'] ? 7200 : 900,
          is_parallel: suite in ['cli', 'cross'] and suite / name not in exclusive_scripts)
      endif
    endforeach
  endforeach
endforeach

# "--suite long" runs those.
add_test_setup('default', exclude_suites: ['long'], is_default: true)

# Needs Clang, and -fsanitize=fuzzer-no-link in c_args.
if 'fuzz' in suites
  fuzzer = executable('fuzz_parsers', 'fuzz/fuzz.c', dependencies: tuner, link_args: '-fsanitize=fuzzer')
  test('parsers', bash, args: files('fuzz/run.sh'), suite: 'fuzz', protocol: 'tap', env: test_environment,
    depends: [fuzzer, fake_recording], timeout: 7200)
endif

rivals = executable('benchmark_rivals', 'benchmark/rivals.c', dependencies: tuner, build_by_default: false)
agreement = executable('benchmark_agreement', 'benchmark/agreement.c', dependencies: tuner, build_by_default: false)
foreach name : ['tools', 'saturated', 'diagnose', 'repeat', 'server', 'compare', 'isolation', 'locks', 'lwlocks', 'scale', 'dumps', 'sites', 'agreement']
  benchmark(name, bash, args: files('benchmark' / name + '.sh'), env: test_environment, depends: [pg_spintune, rivals, agreement, cached_server, fake_recording],
    timeout: 7200)
endforeach

# The user's compiler builds these, so they stay in C11.  They are built here for warnings and linters.
static_library('checked', kernel_sources, trial_source,
  'tools/lock_mix.c', 'tools/lock_trace.c', 'tools/sites.c', 'tools/slow_send.c',
  c_args: ['-std=gnu11', '-Wno-missing-prototypes', '-DPG_RELEASE=18'], include_directories: kernel_includes, build_by_default: false)
