parity_text = custom_target(
  input: files(
    'parity/cpu_runtime_ceiling.cl',
    'parity/gpu_ceiling.cl',
    'parity/long_workloads.txt',
    'parity/workloads.txt',
  ),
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
  'parity/case_list.cpp',
  'parity/ceiling.cpp',
  'parity/cpu_ceiling.cpp',
  'parity/device_ceiling.cpp',
  'parity/parity.cpp',
  'parity/summary.cpp',
  'parity/traffic.cpp',
  'peers/peers.cpp',
  'runner/conform.cpp',
  'runner/summary.cpp',
  'targets/device_target.cpp',
  parity_text,
  cpp_args: version_define,
  dependencies: [flipfold_internals, spec_dep, highway, fmt, json, rapidcheck, dependency('dl')],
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

# A module of its own, so that the command needs neither nvcc nor the CUDA runtime. It is written
# for the CUB of CUDA 12.9 and later. A sanitizer build would only compile it again.
nvcc = have_cuda ? find_program(cuda_root / 'bin/nvcc', required: false) : disabler()
have_cuda_peers = have_cuda and nvcc.found() and cuda_version >= 12090 and not sanitizing
if have_cuda_peers
  targets = []
  foreach number : get_option('peer_architectures')
    targets += '--generate-code=arch=compute_@0@,code=[compute_@0@,sm_@0@]'.format(number)
  endforeach
  cuda_peers = custom_target(
    input: 'peers/cuda_peers.cu',
    output: 'cuda_peers.so',
    depend_files: 'peers/peer.hpp',
    command: [
      [nvcc, '-std=c++17', '-O3', '--shared', '-Xcompiler=-fPIC,-Wall,-Wextra', targets],
      get_option('werror') ? '--Werror=all-warnings' : [],
      ['-I' + meson.current_source_dir(), '-L' + cuda_root / 'lib', '@INPUT@', '-o', '@OUTPUT@'],
    ],
    build_by_default: true,
  )
endif

if gtest.found()
  conformance_tests = executable(
    'conformance_tests',
    '../spec/spec_test.cpp',
    'cases/case_test.cpp',
    'judge/judge_test.cpp',
    'parity/parity_test.cpp',
    'parity/traffic_test.cpp',
    'peers/cuda_peers_test.cpp',
    dependencies: [conformance_dep, test_main],
    override_options: test_optimization,
  )
  # [name, GoogleTest filter, suites, how to run it]
  runs = [
    ['units', 'Spec.*', ['spec'], short_test],
    ['units', '-Spec.*:On/*:CudaPeers*', ['conformance'], short_test],
    ['gpu ceiling on opencl', 'On/*/opencl', ['conformance', 'opencl', 'slow'], short_test],
  ]
  if have_stand_in
    runs += [['gpu ceiling on emulated cuda', 'On/*/cuda', ['conformance', 'cuda'], emulated_test]]
  endif
  if have_cuda_peers
    with_peers = short_test + {'depends': cuda_peers}
    runs += [
      ['cub and thrust load', 'CudaPeers.*', ['conformance', 'cuda'], with_peers],
      ['peers and ceiling on a cuda gpu', 'CudaPeersOnAGpu.*:On/*/cuda', ['conformance', 'gpu'], with_peers],
    ]
  endif
  foreach one : runs
    test(one[0], conformance_tests, args: '--gtest_filter=' + one[1], suite: one[2], kwargs: one[3])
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
  # [name, device, suites besides this folder's, how to run it]
  devices = [
    ['cpu', 'cpu', [], long_test],
    ['opencl', 'opencl', ['opencl', 'slow'], long_test],
    ['a cuda gpu', 'cuda', ['gpu'], long_test],
  ]
  if have_stand_in
    devices += [['emulated cuda', 'cuda', ['cuda', 'slow'], emulated_test]]
  endif
  foreach one : devices
    device = one[1]
    commands = {
      'conform': [flipfold, 'conform', '--target', device],
      'command': [numpy_python, files('command/command_test.py'), flipfold, device],
      'onnx': [numpy_python, files('command/onnx_test.py'), flipfold, device],
    }
    foreach name, command : commands
      test(
        name + ' on ' + one[0],
        if_device,
        args: [flipfold, device, command],
        suite: ['conformance'] + one[2],
        kwargs: one[3],
      )
    endforeach
  endforeach
endif
