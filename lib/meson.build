# x86 gets AVX-512, AVX2 and the portable fallback. The kernels take vectors of a fixed size, which
# rules out SVE and RVV. Highway turns its fallback off for a GCC 12.2 fault in MulHigh, which no
# kernel here uses.
highway_args = [
  '-DHWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)',
  '-DHWY_BROKEN_EMU128=0',
]
if sanitizing
  highway_args += '-DHWY_COMPILE_ONLY_STATIC'
endif
highway = declare_dependency(
  dependencies: dependency('libhwy', version: '>= 1.0.3', include_type: 'system'),
  compile_args: highway_args,
)
openmp = dependency('openmp')

opencl = dependency('OpenCL', required: get_option('opencl'))
have_opencl = opencl.found() and cpp.has_header(
  'CL/opencl.hpp',
  dependencies: opencl,
  required: get_option('opencl'),
)

kernel_text = custom_target(
  input: files(
    'kernels/group.cl',
    'kernels/index.cl',
    'kernels/move.cl',
    'kernels/operators.cl',
    'kernels/prelude_opencl.cl',
    'kernels/reduce.cl',
  ),
  output: 'kernel_text.hpp',
  command: [embed, '@OUTPUT@', 'flipfold::detail::kernel_text', '@INPUT@'],
)

public_include = include_directories('include')
private_include = include_directories('.')

# The loops that are left to the compiler's vectoriser need more than -O2 gives them.
simd_kernels = static_library(
  'simd_kernels',
  'cpu/convert_kernels.cpp',
  'cpu/fold_kernels.cpp',
  'cpu/key_kernels.cpp',
  'cpu/move_kernels.cpp',
  'cpu/transpose_kernels.cpp',
  include_directories: [public_include, private_include],
  dependencies: highway,
  override_options: get_option('optimization') == '2' ? ['optimization=3'] : [],
)

libflipfold = static_library(
  'flipfold',
  'api/array.cpp',
  'api/device.cpp',
  'api/placement.cpp',
  'api/reduce.cpp',
  'api/reverse.cpp',
  'core/axes.cpp',
  'core/checks.cpp',
  'core/layout.cpp',
  'core/recipe.cpp',
  'core/reduce_plan.cpp',
  'core/reverse_plan.cpp',
  'core/text.cpp',
  'core/view.cpp',
  'cpu/cell.cpp',
  'cpu/cpu_backend.cpp',
  'cpu/host_memory.cpp',
  'cpu/panel_reader.cpp',
  'cpu/result_writer.cpp',
  'cpu/run_move.cpp',
  'cpu/run_reduce.cpp',
  'cpu/team.cpp',
  'cpu/tiling.cpp',
  'cpu/totals.cpp',
  'cpu/winners.cpp',
  'device/device_backend.cpp',
  'device/disk_cache.cpp',
  'device/launch.cpp',
  'device/move_launch.cpp',
  'device/reduce_launch.cpp',
  'device/variant.cpp',
  have_opencl ? ['opencl/opencl.cpp', 'opencl/opencl_driver.cpp'] : 'opencl/absent.cpp',
  kernel_text,
  objects: simd_kernels.extract_all_objects(recursive: false),
  include_directories: [public_include, private_include],
  dependencies: [highway, openmp, opencl],
)

flipfold_dep = declare_dependency(link_with: libflipfold, include_directories: public_include)
meson.override_dependency('flipfold', flipfold_dep)

# For the command and the tests, which also reach the planner and the back ends.
flipfold_internals = declare_dependency(
  dependencies: flipfold_dep,
  include_directories: private_include,
)

if gtest.found()
  test_main = declare_dependency(
    link_with: static_library('test_main', 'testing/main.cpp', dependencies: gtest),
    dependencies: [gtest, flipfold_internals],
  )
  lib_tests = executable(
    'lib_tests',
    'api/api_test.cpp',
    'api/large_test.cpp',
    'core/planner_test.cpp',
    'core/view_test.cpp',
    'cpu/cpu_test.cpp',
    'device/disk_cache_test.cpp',
    'device/launch_test.cpp',
    'opencl/opencl_test.cpp',
    dependencies: test_main,
    override_options: test_optimization,
  )
  # [name, GoogleTest filter, suites besides this folder's]
  foreach one : [
    ['units', '-OpenCl.*:Large*', []],
    ['units on opencl', 'OpenCl.*', ['opencl']],
    ['large on cpu', 'LargeOnCpu.*', ['slow']],
    ['large on opencl', 'LargeOnOpenCl.*', ['opencl', 'slow']],
  ]
    test(
      one[0],
      lib_tests,
      args: '--gtest_filter=' + one[1],
      suite: ['lib'] + one[2],
      kwargs: short_test,
    )
  endforeach
endif
