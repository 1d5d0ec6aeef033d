# [source, test's name, suites besides this folder's, dependencies]
examples = [['quick_start', 'quick start', [], []], ['tour', 'tour', [], []], ['equivalents', 'equivalents', [], []]]
if cpp.has_header('dlpack/dlpack.h')
  examples += [['interop', 'dlpack', [], []]]
endif
if have_opencl
  examples += [['own_opencl', 'example on opencl', ['opencl'], opencl]]
endif
if have_cuda
  runtime = cpp.find_library('cudart_static', dirs: [cuda_root / 'lib64', cuda_root / 'lib'], required: false)
  if runtime.found()
    examples += [['own_cuda', 'example on a cuda gpu', ['gpu'], [cuda, runtime, dependency('threads')]]]
  endif
endif

examples += [['custom', 'own operators on cpu', [], []], ['exact', 'exact sums on cpu', [], []]]
examples += [['statistics', 'statistics on cpu', [], []]]
if have_opencl
  examples += [['group_opencl', 'collectives on opencl', ['opencl'], opencl]]
endif
if rapidcheck.found()
  examples += [['laws', 'checking laws', [], rapidcheck]]
endif

examples_test = files('examples/examples_test.py')
foreach one : examples
  example = executable(
    one[0],
    'examples' / one[0] + '.cpp',
    dependencies: [flipfold_dep, one[3]],
    override_options: unoptimised,
  )
  test(one[1], python, args: [examples_test, example], suite: ['docs'] + one[2], kwargs: short_test)
  if one[1].endswith(' on cpu')
    # [name, device, suites besides this folder's, how to run it]
    devices = [['opencl', 'opencl', ['opencl', 'slow'], short_test], ['a cuda gpu', 'cuda', ['gpu'], short_test]]
    devices += have_emulator ? [['emulated cuda', 'cuda', ['cuda', 'slow'], emulated_test]] : []
    foreach device : devices
      test(one[1].replace('cpu', device[0]), python, args: [examples_test, example, device[1]], suite: ['docs'] + device[2], kwargs: device[3])
    endforeach
  endif
endforeach
if have_mpi
  with_mpi = executable('with_mpi', 'examples/with_mpi.cpp', dependencies: [flipfold_dep, mpi], override_options: unoptimised)
  test('example of mpi', python, args: [examples_test, with_mpi], suite: ['docs', 'mpi'], kwargs: mpi_test)
endif
if have_cub
  group_cuda = custom_target(input: 'examples/group_cuda.cu', output: 'group_cuda', kwargs: by_nvcc)
  test('collectives on a cuda gpu', python, args: [examples_test, group_cuda], suite: ['docs', 'gpu'], kwargs: short_test)
endif
test('samples are from examples', python, args: examples_test, suite: 'docs')
doxygen = find_program('doxygen', required: false)
test(
  'api reference',
  doxygen.found() ? doxygen : find_program('sh'),
  args: doxygen.found() ? 'docs/Doxyfile' : ['-c', 'echo This test needs Doxygen.; exit 77'],
  env: {'OUTPUT': meson.project_build_root()},
  workdir: meson.project_source_root(),
  suite: 'docs',
)
if have_command
  test('table of operators', numpy_python, args: [files('examples/operators_test.py'), flipfold], suite: 'docs', kwargs: short_test)
  test(
    'shell samples',
    if_device,
    args: [flipfold, 'opencl', numpy_python.full_path(), files('examples/shell_test.py'), flipfold],
    suite: ['docs', 'opencl', 'slow'],
    kwargs: short_test,
  )
endif
