parity_text = custom_target(
  input: files(
    'parity/everyday_workloads.txt',
    'parity/long_workloads.txt',
    'parity/statistics_workloads.txt',
    'parity/tuning_workloads.txt',
    'parity/workloads.txt',
    'targets/ceiling/cpu_runtime_ceiling.cl',
    'targets/ceiling/gpu_ceiling.cl',
  ),
  output: 'parity_text.hpp',
  command: [embed, '@OUTPUT@', 'flipfold::conformance::parity_text', '@INPUT@'],
)

reproducer_text = custom_target(
  input: files('command/replay/reproduce.c'),
  output: 'reproducer_text.hpp',
  command: [embed, '@OUTPUT@', 'flipfold::conformance::reproducer_text', '@INPUT@'],
)

group_text = custom_target(
  input: files('targets/group_kernel.cl'),
  output: 'group_text.hpp',
  command: [embed, '@OUTPUT@', 'flipfold::conformance::group_text', '@INPUT@'],
)

report_text = custom_target(
  input: files('report/page.css'),
  output: 'report_text.hpp',
  command: [embed, '@OUTPUT@', 'flipfold::conformance::report_text', '@INPUT@'],
)

commit = vcs_tag(
  command: ['git', 'describe', '--always', '--dirty', '--abbrev=12'],
  fallback: 'unknown',
  input: 'report/commit.hpp.in',
  output: 'commit.hpp',
)

version_define = '-DFLIPFOLD_VERSION="@0@"'.format(meson.project_version())

adapters_folder = get_option('libexecdir') / 'flipfold/adapters'
adapters_define = '-DFLIPFOLD_INSTALLED_ADAPTERS="@0@"'.format(
  run_command(relative_path, prefix / adapters_folder, prefix / get_option('bindir'), check: true).stdout(),
)

# The collectives are checked on a team of OpenMP threads.
# Meson 1.0 does not know the version of OpenMP that a recent Clang has.
openmp = dependency('openmp', required: cpp.get_id() != 'clang')
if not openmp.found()
  cpp.check_header('omp.h', args: '-fopenmp', required: true)
  openmp = declare_dependency(compile_args: '-fopenmp', link_args: '-fopenmp')
endif

conformance_needs = [flipfold_internals, spec_dep, highway, fmt, json, rapidcheck, openmp, threads]

# Nothing here runs for each element, so optimising it would only lengthen the build.
bookkeeping = static_library(
  'bookkeeping',
  'command/replay/emit.cpp',
  'command/replay/save.cpp',
  'files/input_file.cpp',
  'files/npy.cpp',
  'files/npy_header.cpp',
  'files/numpy_type.cpp',
  'files/output_file.cpp',
  'files/paths.cpp',
  'files/python_literal.cpp',
  'files/text_file.cpp',
  'generators/boundaries.cpp',
  'generators/clause_checks.cpp',
  'generators/features.cpp',
  'generators/selections.cpp',
  'parity/case_benchmark.cpp',
  'parity/case_list.cpp',
  'parity/case_timings.cpp',
  'parity/device_targets.cpp',
  'parity/launches.cpp',
  'parity/random_cases.cpp',
  'parity/round_robin_timer.cpp',
  'parity/summary.cpp',
  'probe/accumulators.cpp',
  'probe/batches.cpp',
  'probe/chains.cpp',
  'probe/comparison.cpp',
  'probe/layouts.cpp',
  'probe/probe.cpp',
  'probe/probe_result.cpp',
  'report/junit.cpp',
  'report/origin.cpp',
  'report/read_results.cpp',
  'report/write_results.cpp',
  'runner/conform.cpp',
  'runner/evidence.cpp',
  'runner/investigation.cpp',
  'runner/known_failures.cpp',
  'runner/schedule.cpp',
  'runner/summary.cpp',
  'targets/catalogue.cpp',
  'targets/ceiling/traffic.cpp',
  'targets/interrupt.cpp',
  'targets/shared_arrays.cpp',
  'targets/user_call.cpp',
  commit,
  group_text,
  parity_text,
  reproducer_text,
  cpp_args: [version_define, adapters_define],
  cpp_pch: '../tools/precompiled.hpp',
  dependencies: conformance_needs,
  override_options: unoptimised,
)

# These loops pass over every element of a large case, and GCC vectorises them only at -O3.
loops = static_library(
  'loops',
  'judge/loops.cpp',
  'operators/extremes.cpp',
  'operators/statistics.cpp',
  'operators/logical.cpp',
  'operators/products.cpp',
  'operators/sums.cpp',
  'oracle/terms.cpp',
  dependencies: conformance_needs,
  override_options: sanitizing ? [] : ['optimization=3'],
)

libconformance = static_library(
  'conformance',
  'cases/case.cpp',
  'cases/case_line.cpp',
  'cases/literal.cpp',
  'cases/memory.cpp',
  'cases/printable.cpp',
  'cases/rows.cpp',
  'cases/values.cpp',
  'cases/words.cpp',
  'generators/call_templates.cpp',
  'generators/clause_cases.cpp',
  'generators/edits.cpp',
  'generators/extents.cpp',
  'generators/family.cpp',
  'generators/fit.cpp',
  'generators/kernel_cases.cpp',
  'generators/kernels.cpp',
  'generators/layouts.cpp',
  'generators/needles.cpp',
  'generators/options.cpp',
  'generators/order.cpp',
  'generators/search.cpp',
  'generators/shrink.cpp',
  'judge/diagnosis.cpp',
  'judge/invariance.cpp',
  'judge/judge.cpp',
  'judge/reference.cpp',
  'operators/operator_checks.cpp',
  'oracle/clause.cpp',
  'oracle/comparison.cpp',
  'oracle/expectation.cpp',
  'parity/result_check.cpp',
  'probe/sparse_sums.cpp',
  'probe/specimen.cpp',
  'probe/subtree_oracle.cpp',
  'runner/check_part.cpp',
  'runner/result.cpp',
  'runner/selection.cpp',
  'targets/ceiling/ceiling.cpp',
  'targets/ceiling/cpu_ceiling.cpp',
  'targets/ceiling/device_ceiling.cpp',
  'targets/device_target.cpp',
  'targets/device_worker.cpp',
  'targets/process.cpp',
  'targets/replies.cpp',
  'targets/support.cpp',
  'targets/user_operators.cpp',
  'targets/worker_target.cpp',
  parity_text,
  objects: [bookkeeping.extract_all_objects(recursive: false), loops.extract_all_objects(recursive: false)],
  cpp_args: version_define,
  dependencies: conformance_needs,
  cpp_pch: '../tools/precompiled.hpp',
)

conformance_dep = declare_dependency(
  link_with: libconformance,
  include_directories: include_directories('.'),
  dependencies: [flipfold_internals, fmt],
)

libreport = static_library(
  'report',
  'report/changes.cpp',
  'report/charts.cpp',
  'report/collection.cpp',
  'report/conformance_sections.cpp',
  'report/html_writer.cpp',
  'report/markdown_writer.cpp',
  'report/overview_sections.cpp',
  'report/phrases.cpp',
  'report/probe_section.cpp',
  'report/report.cpp',
  'report/spec_html.cpp',
  'report/speed_sections.cpp',
  'report/versus_section.cpp',
  report_text,
  dependencies: [conformance_dep, spec_dep, md4c],
  cpp_pch: '../tools/precompiled.hpp',
  override_options: unoptimised,
)

flipfold = executable(
  'flipfold',
  'command/array_commands.cpp',
  'command/conform_command.cpp',
  'command/console.cpp',
  'command/list_commands.cpp',
  'command/main.cpp',
  'command/parity_command.cpp',
  'command/probe_command.cpp',
  'command/replay_command.cpp',
  'command/report_command.cpp',
  'command/run_options.cpp',
  'command/sum_in_pieces.cpp',
  'command/tune_command.cpp',
  link_with: libreport,
  cpp_args: version_define,
  dependencies: [conformance_dep, cli11],
  cpp_pch: '../tools/precompiled.hpp',
  install: true,
  override_options: unoptimised,
  kwargs: in_wheel.get('bin', {}),
)

subdir('adapters')
alias_target('peers', peers)

run_target('parity-report', command: [files('../tools/parity_report'), flipfold, meson.project_build_root()], depends: peers)

if gtest.found()
  conformance_tests = executable(
    'conformance_tests',
    '../spec/spec_test.cpp',
    'cases/case_test.cpp',
    'generators/kernel_cases_test.cpp',
    'judge/judge_test.cpp',
    'parity/random_cases_test.cpp',
    'targets/ceiling/ceiling_test.cpp',
    'targets/ceiling/traffic_test.cpp',
    dependencies: [conformance_dep, test_main],
    override_options: unoptimised,
  )
  # [name, GoogleTest filter, suites, how to run it]
  runs = [
    ['units', 'Spec.*', ['spec'], short_test],
    ['units', '-Spec.*:On/*', ['conformance'], short_test],
    ['gpu ceiling on opencl', 'On/*/opencl', ['conformance', 'opencl', 'slow'], short_test],
  ]
  if have_emulator
    runs += [['gpu ceiling on emulated cuda', 'On/*/cuda', ['conformance', 'cuda'], emulated_test]]
  endif
  runs += [['gpu ceiling on a cuda gpu', 'On/*/cuda', ['conformance', 'gpu'], short_test]]
  foreach one : runs
    test(one[0], conformance_tests, args: '--gtest_filter=' + one[1], suite: one[2], kwargs: one[3])
  endforeach

  # The first Python on the path need not be the one that the system's NumPy belongs to.
  numpy_python = python
  foreach name : ['/usr/bin/python3', 'python3']
    found = find_program(name, required: false)
    if found.found() and run_command(found, '-c', 'import numpy', check: false).returncode() == 0
      numpy_python = found
    endif
  endforeach

  foreach name, suites : {'Isolation': [], 'Findings': ['slow']}
    test(
      name.to_lower() + ' with mock adapters',
      numpy_python,
      args: [files('runner/suite_test.py'), flipfold, name],
      suite: ['conformance'] + suites,
      kwargs: long_test + many_runs,
    )
  endforeach
  test('verdicts with mock adapters', numpy_python, args: [files('runner/verdicts_test.py'), flipfold], suite: ['conformance', 'slow'], kwargs: long_test)
  test('probe', numpy_python, args: [files('probe/probe_test.py'), flipfold], suite: ['conformance', 'slow'], kwargs: short_test)
  test('files and pipes', numpy_python, args: [files('files/files_test.py'), flipfold], suite: 'conformance', kwargs: short_test + many_runs)
  limits = [files('command/limits_test.py'), flipfold]
  if not sanitizing
    test('claims past a limit', numpy_python, args: [limits, 'cpu', 'Claims'], suite: 'conformance', kwargs: short_test)
    test('exact sums of large files', numpy_python, args: [limits, 'cpu', 'InPieces'], suite: 'conformance', kwargs: short_test)
    test('a full disk', numpy_python, args: [limits, 'cpu', 'FullDisk'], suite: 'conformance', kwargs: short_test)
    test('large files on cpu', numpy_python, args: [limits, 'cpu', 'Large'], suite: ['conformance', 'slow', 'lengthy'], kwargs: short_test)
  endif
  test('parity', numpy_python, args: [files('parity/parity_test.py'), flipfold], suite: 'report', kwargs: long_test)
  test('report', python, args: [files('report/report_test.py'), flipfold], suite: 'report', kwargs: short_test)
  test('page in chromium', python, args: [files('report/page_test.py'), flipfold], suite: ['report', 'slow'], kwargs: short_test)
  whole_run = {'timeout': 7200}
  foreach name, level : {'numpy': [], 'torch': [], 'jax': [], 'opencv': [], 'julia': [], 'eigen': '--quick', 'std': '--quick', 'boost-compute': []}
    suites = ['adapters', 'slow'] + (name in ['eigen', 'std'] ? [] : ['lengthy'])
    test(name, python, args: [files('adapters/adapters_test.py'), flipfold, name, level], suite: suites, kwargs: long_test + whole_run)
  endforeach

  if_device = find_program('command/if_device')
  test(
    'replay on opencl',
    if_device,
    args: [flipfold, 'opencl', python.full_path(), files('command/replay/replay_test.py'), flipfold],
    suite: ['conformance', 'opencl', 'slow'],
    kwargs: long_test,
  )

  test(
    'large files on opencl',
    if_device,
    args: [flipfold, 'opencl', numpy_python.full_path(), limits, 'opencl', 'Large', 'InPieces.test_the_bits_are_those_of_one_call'],
    suite: ['conformance', 'opencl', 'slow', 'lengthy'],
    kwargs: short_test,
  )

  # [name, device, suites besides this folder's, how to run it]
  devices = [
    ['cpu', 'cpu', [], long_test],
    ['opencl', 'opencl', ['opencl', 'slow'], long_test],
    ['a cuda gpu', 'cuda', ['gpu'], long_test],
  ]
  if have_emulator
    devices += [['emulated cuda', 'cuda', ['cuda', 'slow'], emulated_test]]
  endif
  foreach one : devices
    device = one[1]
    commands = {
      'conform': [flipfold, 'conform', '--target', device],
      'command': [numpy_python.full_path(), files('command/command_test.py'), flipfold, device],
      'onnx': [numpy_python.full_path(), files('command/onnx_test.py'), flipfold, device],
      'nist': [python.full_path(), files('command/nist_test.py'), flipfold, device],
    }
    # A whole run takes minutes, so CI has the smoke test and a shard. A shard's count is prime, so
    # that it has every operator, type and path. On OpenCL, compiling makes the others slow too.
    lengthy = ['conform'] + (device == 'opencl' ? ['command', 'onnx', 'nist'] : [])
    shard = sanitizing ? '1/397' : {'cpu': '1/61', 'opencl': '1/263', 'cuda': '1/131'}[device]
    quick_shard = sanitizing ? '1/7' : {'opencl': '1/3', 'emulated cuda': '1/2'}.get(one[0], '1/1')
    commands += {
      'conform --quick': commands['conform'] + ['--quick', '--shard', quick_shard],
      'a shard of conform': commands['conform'] + ['--shard', shard],
    }
    if device == 'opencl'
      commands += {'command options': commands['command'] + ['Files.test_options', 'BadInput', 'Suite']}
    endif
    foreach name, command : commands
      test(
        name + ' on ' + one[0],
        if_device,
        args: [flipfold, device, command],
        suite: ['conformance'] + one[2] + (name in lengthy ? ['lengthy', 'slow'] : []),
        kwargs: one[3] + (name == 'conform' ? whole_run : {}) + (name == 'command' and device == 'cpu' ? many_runs : {}),
      )
    endforeach
  endforeach
endif
