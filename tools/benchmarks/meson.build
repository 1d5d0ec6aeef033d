# `meson test -C build --benchmark --verbose` runs them.
benchmarks = executable(
  'benchmarks',
  'batch_invariance.cpp',
  'collectives.cpp',
  'exact_sums.cpp',
  'main.cpp',
  'partial_sums.cpp',
  'user_operators.cpp',
  custom_target(
    input: files('collectives.cl'),
    output: 'benchmark_text.hpp',
    command: [embed, '@OUTPUT@', 'flipfold::benchmarks::benchmark_text', '@INPUT@'],
  ),
  dependencies: conformance_dep,
)
foreach device : ['cpu', 'opencl', 'cuda']
  benchmark('features on ' + device, benchmarks, args: device, timeout: 900)
endforeach

# The same, with users' operators compiled for this machine, so it cannot go in the bundle.
executable(
  'native_benchmarks',
  'user_operators.cpp',
  objects: benchmarks.extract_objects('batch_invariance.cpp', 'collectives.cpp', 'exact_sums.cpp', 'main.cpp', 'partial_sums.cpp'),
  dependencies: conformance_dep,
  cpp_args: cpp.get_supported_arguments('-march=native'),
  build_by_default: false,
)

if have_cub
  block_reduce = custom_target(input: 'block_reduce.cu', output: 'block_reduce', kwargs: by_nvcc)
  benchmark('collectives against cub', find_program('env'), args: block_reduce)
endif
