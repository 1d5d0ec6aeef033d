# x86 gets AVX-512, AVX2 and the portable fallback. The kernels take vectors of a fixed size, which
# rules out SVE and RVV. Highway turns its fallback off for a GCC 12.2 fault in MulHigh, which no
# kernel here uses.
highway_args = [
  '-DHWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)',
  '-DHWY_BROKEN_EMU128=0',
]
if sanitizing
  # One target is enough. The fallback is the slowest to instrument, as it works lane by lane.
  highway_args += ['-DHWY_COMPILE_ONLY_STATIC'] + cpp.get_supported_arguments('-march=native')
endif
libhwy = dependency('libhwy', version: '>= 1.0.3')
highway = declare_dependency(dependencies: libhwy.as_system(), compile_args: highway_args)

threads = dependency('threads')

opencl_loader = dependency('OpenCL', required: get_option('opencl'))
has_bindings = opencl_loader.found() and cpp.has_header('CL/opencl.hpp', dependencies: opencl_loader)
if opencl_loader.found() and as_wheel
  headers = opencl_loader.partial_dependency(compile_args: true, includes: true)
  lazy_loader = static_library('lazy_loader', 'opencl/lazy_loader.cpp', dependencies: [headers, dependency('dl')])
  opencl_loader = declare_dependency(link_with: lazy_loader, dependencies: headers)
endif
opencl = opencl_loader
if opencl_loader.found() and (not has_bindings or get_option('wrap_mode') == 'forcefallback' or 'opencl-clhpp' in get_option('force_fallback_for'))
  bindings = dependency('opencl-clhpp', required: get_option('opencl'), allow_fallback: true, include_type: 'system')
  opencl = bindings.found() ? declare_dependency(dependencies: [bindings, opencl_loader]) : bindings
endif
have_opencl = opencl.found()

# Only the toolkit's headers are needed: the driver and NVRTC are loaded when the program runs.
cuda_roots = get_option('toolkit') == '' ? ['/usr/local/cuda', '/opt/cuda'] : [get_option('toolkit')]
nvcc_on_path = find_program('nvcc', required: false)
if get_option('toolkit') == '' and nvcc_on_path.found()
  cuda_roots = [fs.parent(fs.parent(nvcc_on_path.full_path()))] + cuda_roots
endif
have_cuda = false
cuda = dependency('', required: false)
foreach root : get_option('cuda').allowed() ? cuda_roots : []
  if fs.is_file(root / 'include/nvrtc.h') and fs.is_file(root / 'include/cuda.h')
    # /usr/include as a system folder would break the standard library's #include_next.
    cuda_args = root == '/usr' ? [] : ['-isystem' + root / 'include']
    cuda_version = cpp.get_define('CUDA_VERSION', prefix: '#include <cuda.h>', args: cuda_args).to_int()
    if cuda_version >= 12000
      have_cuda = true
      cuda_root = root
      cuda = declare_dependency(compile_args: cuda_args, dependencies: dependency('dl'))
      break
    endif
  endif
endforeach
get_option('cuda').require(have_cuda, error_message: 'no CUDA toolkit of version 12.0 or later is in ' + ' or '.join(cuda_roots))

opencl_sources = [
  'opencl/discovery.cpp',
  'opencl/exit.cpp',
  'opencl/opencl.cpp',
  'opencl/opencl_driver.cpp',
  'opencl/runtime.cpp',
]
cuda_sources = [
  'cuda/cuda.cpp',
  'cuda/cuda_driver.cpp',
  'cuda/driver_api.cpp',
  'cuda/nvrtc.cpp',
  'cuda/nvrtc_search.cpp',
  'cuda/shared_library.cpp',
]

kernel_text = custom_target(
  input: files(
    'include/flipfold/collectives.cuh',
    'include/flipfold/collectives.h',
    'kernels/arrays.cl',
    'kernels/custom.cl',
    'kernels/elements.cl',
    'kernels/exact/estimate.cl',
    'kernels/exact/estimate_lanes.cl',
    'kernels/exact/fallback.cl',
    'kernels/exact/fallback_by_groups.cl',
    'kernels/exact/fallback_by_threads.cl',
    'kernels/exact/rounding.cl',
    'kernels/exact/wide_sum.cl',
    'kernels/index.cl',
    'kernels/invariant.cl',
    'kernels/key_lanes.cl',
    'kernels/lanes.cl',
    'kernels/last_group.cl',
    'kernels/move.cl',
    'kernels/operators/arithmetic.cl',
    'kernels/operators/comparisons.cl',
    'kernels/operators/statistics.cl',
    'kernels/pack.cl',
    'kernels/prelude_cuda.cl',
    'kernels/prelude_opencl.cl',
    'kernels/reduce.cl',
    'kernels/results.cl',
    'kernels/segments.cl',
    'kernels/side_packs.cl',
    'kernels/teams.cl',
    'kernels/tile.cl',
    'kernels/tile_move.cl',
    'kernels/tile_reduce.cl',
    'kernels/transpose.cl',
    'kernels/word_lanes.cl',
  ),
  output: 'kernel_text.hpp',
  command: [embed, '@OUTPUT@', 'flipfold::detail::kernel_text', '@INPUT@'],
)

public_include = include_directories('include')
private_include = include_directories('.')

# The loops that are left to the compiler's vectoriser need more than -O2 gives them.
simd_kernels = static_library(
  'simd_kernels',
  'cpu/exact/digit_kernels.cpp',
  'cpu/exact/estimate_kernels.cpp',
  'cpu/operators/arithmetic.cpp',
  'cpu/operators/comparisons.cpp',
  'cpu/operators/searches.cpp',
  'cpu/operators/statistics.cpp',
  'cpu/operators/weighted_sums.cpp',
  'cpu/reverse/move_kernels.cpp',
  'cpu/simd/convert_kernels.cpp',
  'cpu/simd/result_kernels.cpp',
  'cpu/simd/segment_kernels.cpp',
  'cpu/simd/select_kernels.cpp',
  'cpu/simd/transpose_kernels.cpp',
  include_directories: [public_include, private_include],
  dependencies: highway,
  gnu_symbol_visibility: 'inlineshidden',
  # GCC takes minutes over the scopes of so many small temporaries.
  cpp_args: sanitizing and cpp.get_id() == 'gcc' ? ['-fno-sanitize-address-use-after-scope'] : [],
  override_options: get_option('optimization') == '2' ? ['optimization=3'] : [],
)

internals = static_library(
  'internals',
  'api/array.cpp',
  'api/collectives.cpp',
  'api/custom.cpp',
  'api/device.cpp',
  'api/dlpack.cpp',
  'api/partial_sum.cpp',
  'api/partial_sum_bytes.cpp',
  'api/placement.cpp',
  'api/prepared.cpp',
  'api/reduce.cpp',
  'api/released_symbols.cpp',
  'api/reverse.cpp',
  'api/rot90.cpp',
  'api/unrounded_sum.cpp',
  'c/arguments.cpp',
  'c/calls.cpp',
  'c/status.cpp',
  'core/checks.cpp',
  'core/custom_plan.cpp',
  'core/device_text.cpp',
  'core/digits.cpp',
  'core/layout.cpp',
  'core/recipe.cpp',
  'core/reduce_plan.cpp',
  'core/reverse_plan.cpp',
  'core/text.cpp',
  'core/view.cpp',
  'cpu/cpu_backend.cpp',
  'cpu/exact/compensated_sum.cpp',
  'cpu/exact/exact_fallback.cpp',
  'cpu/exact/exact_totals.cpp',
  'cpu/exact/unrounded_sum.cpp',
  'cpu/exact/wide_sum.cpp',
  'cpu/invariant/fixed_tree.cpp',
  'cpu/invariant/ordered_reader.cpp',
  'cpu/invariant/run_invariant.cpp',
  'cpu/operators/find_fold.cpp',
  'cpu/reduce/arg_accumulator.cpp',
  'cpu/reduce/cascade.cpp',
  'cpu/reduce/interleaving.cpp',
  'cpu/reduce/operand_reader.cpp',
  'cpu/reduce/output_scatter.cpp',
  'cpu/reduce/panel_reader.cpp',
  'cpu/reduce/prefetch_distance.cpp',
  'cpu/reduce/reading.cpp',
  'cpu/reduce/result_writer.cpp',
  'cpu/reduce/term_reader.cpp',
  'cpu/reduce/tiling.cpp',
  'cpu/reverse/cell.cpp',
  'cpu/reverse/move_schedule.cpp',
  'cpu/reverse/run_move.cpp',
  'cpu/reverse/tiled_copy.cpp',
  'cpu/run_custom.cpp',
  'cpu/run_reduce.cpp',
  'cpu/run_segments.cpp',
  'cpu/segments/offsets.cpp',
  'cpu/segments/segment_reader.cpp',
  'cpu/small_calls.cpp',
  'cpu/widening.cpp',
  'cpu/runtime/default_pool.cpp',
  'cpu/runtime/host_memory.cpp',
  'cpu/runtime/team.cpp',
  'device/arguments.cpp',
  'device/arrays.cpp',
  'device/custom_launch.cpp',
  'device/device_backend.cpp',
  'device/disk_cache.cpp',
  'device/exact_fallback_launch.cpp',
  'device/fork_check.cpp',
  'device/invariant_launch.cpp',
  'device/kernel_cache.cpp',
  'device/large_stack.cpp',
  'device/launch.cpp',
  'device/move_launch.cpp',
  'device/operator.cpp',
  'device/partition.cpp',
  'device/profile.cpp',
  'device/reduce_launch.cpp',
  'device/reduce_pack.cpp',
  'device/results.cpp',
  'device/segments_launch.cpp',
  'device/tile.cpp',
  'device/tile_move_launch.cpp',
  'device/tile_reduce_launch.cpp',
  'device/transpose_launch.cpp',
  'device/workspace.cpp',
  have_cuda ? cuda_sources : 'cuda/absent.cpp',
  have_opencl ? opencl_sources : 'opencl/absent.cpp',
  kernel_text,
  objects: simd_kernels.extract_all_objects(recursive: false),
  include_directories: [public_include, private_include],
  dependencies: [highway, threads, opencl, cuda],
  gnu_symbol_visibility: 'inlineshidden',
  cpp_pch: '../tools/precompiled.hpp',
  # It would join loads of neighbouring fields, which then stall on the stores that set them.
  cpp_args: cpp.get_supported_arguments('-fno-tree-slp-vectorize'),
  override_options: sanitizing ? unoptimised : [],
)

subdir('package')

# For the command and the tests, which also reach the planner and the back ends.
flipfold_internals = declare_dependency(
  link_with: internals,
  include_directories: [public_include, private_include],
)

if gtest.found()
  # Only tests and an example need MPI. Its C interface is enough.
  mpi = dependency('mpi-c', 'mpich', 'ompi-c', required: false, include_type: 'system')
  mpi = mpi.found() ? declare_dependency(dependencies: mpi, compile_args: ['-DOMPI_SKIP_MPICXX', '-DMPICH_SKIP_MPICXX']) : mpi
  mpiexec = find_program('mpiexec', required: false)
  have_mpi = mpi.found() and mpiexec.found()
  # Open MPI would refuse to run as root, or with more ranks than cores.
  open_mpi = {'OMPI_ALLOW_RUN_AS_ROOT': '1', 'OMPI_ALLOW_RUN_AS_ROOT_CONFIRM': '1', 'OMPI_MCA_rmaps_base_oversubscribe': '1'}
  mpi_test = short_test + {'env': test_environment + open_mpi}

  test_main = declare_dependency(
    link_with: static_library('test_main', 'testing/main.cpp', dependencies: gtest),
    dependencies: [gtest, flipfold_internals],
  )
  lib_tests = executable(
    'lib_tests',
    'api/api_test.cpp',
    'api/collectives_test.cpp',
    'api/custom_test.cpp',
    'api/exact_test.cpp',
    'api/host_test.cpp',
    'api/interop_test.cpp',
    'api/large_test.cpp',
    'api/partial_sum_test.cpp',
    'api/prepared_test.cpp',
    'api/rot90_test.cpp',
    'api/statistics_test.cpp',
    'c/c_api_test.cpp',
    'core/planner_test.cpp',
    'core/view_test.cpp',
    'cpu/cpu_test.cpp',
    'cpu/pages_test.cpp',
    'cpu/rows_test.cpp',
    'cpu/small_calls_test.cpp',
    'cpu/runtime/default_pool_test.cpp',
    'device/device_backend_test.cpp',
    'device/disk_cache_test.cpp',
    'device/launch_test.cpp',
    'device/profile_test.cpp',
    have_opencl ? 'opencl/opencl_test.cpp' : [],
    have_cuda ? ['cuda/cuda_test.cpp', 'cuda/nvrtc_search_test.cpp', 'cuda/nvrtc_test.cpp'] : [],
    dependencies: [test_main, opencl, cuda],
    cpp_pch: '../tools/precompiled.hpp',
    override_options: unoptimised,
  )
  if not sanitizing
    if have_mpi
      mpi_tests = executable('mpi_tests', 'api/mpi_test.cpp', dependencies: [gtest, flipfold_dep, mpi], include_directories: private_include, override_options: unoptimised)
    endif
    foreach ranks : ['1', '2', '3', '7']
      test(
        f'mpi on @ranks@ ranks',
        have_mpi ? mpiexec : find_program('sh'),
        args: have_mpi ? ['-n', ranks, mpi_tests] : ['-c', 'echo This test needs MPI.; exit 77'],
        suite: ['lib', 'mpi'],
        kwargs: mpi_test,
      )
    endforeach
    heap_tests = executable('heap_tests', 'cpu/heap_test.cpp', dependencies: test_main, override_options: unoptimised)
    test('heap', heap_tests, suite: 'lib', kwargs: short_test)
    if get_option('default_library') == 'shared'
      test('misuse', python, args: [files('api/misuse_test.py'), libflipfold, cpp.cmd_array()], suite: ['lib', 'slow'], kwargs: short_test)
    endif
    if have_opencl
      exit_test = executable('exit_test', 'opencl/exit_test.cpp', dependencies: [flipfold_internals, opencl], override_options: unoptimised)
      foreach how : ['opened', 'adopted']
        test(f'exit with calls queued on an @how@ opencl device', exit_test, args: how, suite: ['lib', 'opencl'], kwargs: short_test)
      endforeach
    endif
  endif
  if have_opencl
    fault_tests = executable('fault_tests', 'opencl/fault_test.cpp', dependencies: [test_main, opencl, dependency('dl')], override_options: unoptimised)
    test('faults on opencl', fault_tests, suite: ['lib', 'opencl'], kwargs: short_test)
  endif
  # [name, GoogleTest filter, suites besides this folder's, how to run it]
  runs = [
    ['units', '-OpenCl.*:Cuda.*:Toolkit.*:On/*:Large*', [], short_test],
    ['units on opencl', 'OpenCl.*:On/*/opencl', ['opencl'], short_test],
    ['units on a cuda gpu', 'Cuda.*:On/*/cuda:LargeOnCuda.*', ['gpu'], short_test],
    ['large on cpu', 'LargeOnCpu.*', ['slow'], short_test],
    ['large on opencl', 'LargeOnOpenCl.*', ['opencl', 'slow'], short_test],
  ]

  if have_cuda
    toolkit_environment = test_environment + {'CUDA_HOME': cuda_root, 'FLIPFOLD_PTXAS': cuda_root / 'bin/ptxas'}
    stub = cuda_root / 'lib64/stubs/libcuda.so'
    if fs.is_file(stub)
      toolkit_environment += {'FLIPFOLD_CUDA_STUB': stub}
    endif
    toolkit_test = long_test + {'env': toolkit_environment}
    runs += [
      ['loading nvrtc', 'Toolkit.*-Toolkit.Exports*', ['cuda'], toolkit_test],
      ['symbols in the driver stub', 'Toolkit.Exports*', ['cuda'], toolkit_test],
    ]
  endif

  foreach one : runs
    test(one[0], lib_tests, args: '--gtest_filter=' + one[1], suite: ['lib'] + one[2], kwargs: one[3])
  endforeach
endif
