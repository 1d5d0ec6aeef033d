parity_text = custom_target(
  input: files('parity/ceiling.cl', 'parity/workloads.txt'),
  output: 'parity_text.hpp',
  command: [embed, '@OUTPUT@', 'flipfold::conformance::parity_text', '@INPUT@'],
)

version_define = '-DFLIPFOLD_VERSION="@0@"'.format(meson.project_version())

libconformance = static_library(
  'conformance',
  'cases/case.cpp',
  'cases/case_line.cpp',
  'cases/literal.cpp',
  'cases/memory.cpp',
  'cases/values.cpp',
  'cases/words.cpp',
  'clauses/checks.cpp',
  'clauses/clause.cpp',
  'files/npy.cpp',
  'files/npy_header.cpp',
  'files/output_file.cpp',
  'files/python_literal.cpp',
  'files/results.cpp',
  'generators/family.cpp',
  'generators/layouts.cpp',
  'generators/search.cpp',
  'judge/expectation.cpp',
  'judge/judge.cpp',
  'parity/ceiling.cpp',
  'parity/cpu_ceiling.cpp',
  'parity/device_ceiling.cpp',
  'parity/parity.cpp',
  'parity/summary.cpp',
  'parity/traffic.cpp',
  'runner/conform.cpp',
  'runner/summary.cpp',
  'targets/device_target.cpp',
  parity_text,
  cpp_args: version_define,
  dependencies: [flipfold_internals, spec_dep, highway, fmt, json, rapidcheck],
)

conformance_dep = declare_dependency(
  link_with: libconformance,
  include_directories: include_directories('.'),
  dependencies: [flipfold_internals, fmt],
)

flipfold = executable(
  'flipfold',
  'command/array_commands.cpp',
  'command/main.cpp',
  'command/suite_commands.cpp',
  cpp_args: version_define,
  dependencies: [conformance_dep, cli11],
)
