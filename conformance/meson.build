parity_text = custom_target(
  input: files('parity/ceiling.cl', 'parity/long_workloads.txt', 'parity/workloads.txt'),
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

if gtest.found()
  conformance_tests = executable(
    'conformance_tests',
    '../spec/spec_test.cpp',
    'cases/case_test.cpp',
    'judge/judge_test.cpp',
    'parity/traffic_test.cpp',
    dependencies: [conformance_dep, test_main],
    override_options: test_optimization,
  )
  foreach suite, filter : {'spec': 'Spec.*', 'conformance': '-Spec.*'}
    test('units', conformance_tests, args: '--gtest_filter=' + filter, suite: suite, kwargs: short_test)
  endforeach

  # The first Python on the path need not be the one that the system's NumPy belongs to.
  numpy_python = python.full_path()
  foreach name : ['/usr/bin/python3', 'python3']
    found = find_program(name, required: false)
    if found.found() and run_command(found, '-c', 'import numpy', check: false).returncode() == 0
      numpy_python = found.full_path()
    endif
  endforeach

  if_device = find_program('command/if_device')
  foreach device, suites : {'cpu': [], 'opencl': ['opencl', 'slow']}
    commands = {
      'conform': [flipfold, 'conform', '--target', device],
      'command': [numpy_python, files('command/command_test.py'), flipfold, device],
      'onnx': [numpy_python, files('command/onnx_test.py'), flipfold, device],
    }
    foreach name, command : commands
      test(
        name + ' on ' + device,
        if_device,
        args: [flipfold, device, command],
        suite: ['conformance'] + suites,
        kwargs: long_test,
      )
    endforeach
  endforeach
endif
