probes_sources = files(
  'code/archive.c',
  'code/census.c',
  'code/classify.c',
  'code/elf_file.c',
  'code/objdump.c',
  'compiler/compiler.c',
  'compiler/flags.c',
  'compiler/hazards.c',
  'compiler/isa.c',
  'compiler/needs.c',
  'compiler/user_flags.c',
  'cpu/arch.c',
  'cpu/cgroup.c',
  'cpu/cores.c',
  'cpu/cpu.c',
  'cpu/cpuinfo.c',
  'cpu/identify.c',
  'cpu/topology.c',
  'host.c',
  'os/changes.c',
  'os/error.c',
  'os/files.c',
  'os/output.c',
  'os/process.c',
  'os/prompts.c',
  'os/scratch.c',
  'os/words.c',
)
trial_source = files('compiler/trial.c')
embed = find_program('os/embed.sh')

embedded += trial_source + files('cpu/identify.c', 'cpu/identify.h')
