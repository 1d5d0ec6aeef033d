# The command looks for these in the folder `adapters` beside it, or else where they are installed. The
# helpers go there too.
installed = {'install': true} + in_wheel.get('libexec/flipfold/adapters', {'install_dir': adapters_folder})
peers = []
foreach name : [
  'FlipfoldAdapter.jl',
  'flipfold_adapter.hpp',
  'flipfold_adapter.py',
  'flipfold_message.hpp',
  'flipfold_torch.py',
  'jax_adapter.py',
  'julia_adapter.jl',
  'numpy_adapter.py',
  'opencv_adapter.py',
  'torch_adapter.py',
]
  peers += fs.copyfile(name, kwargs: installed)
endforeach

adapter_dep = declare_dependency(include_directories: include_directories('.'))

# Those below are compiled for the machine that builds them.
if as_wheel
  subdir_done()
endif

# Other libraries' code is not ours to sanitize. On the CPU, it gets the flags that a user who cared
# for speed would give it.
at_full_speed = installed + {
  'cpp_args': ['-DNDEBUG', cpp.get_supported_arguments('-march=native', '-ffp-contract=fast', '-Wno-pass-failed')],
  'override_options': ['optimization=3'],
}
eigen = dependency('eigen3', version: '>= 3.4', required: false, include_type: 'system')
if eigen.found() and not sanitizing
  peers += executable('eigen', 'eigen.cpp', dependencies: [eigen, dependency('threads')], kwargs: at_full_speed)
endif

# libstdc++ runs its parallel algorithms on oneTBB, and vectorises them with OpenMP's pragmas.
tbb = dependency('tbb', version: '>= 2021', required: false, include_type: 'system')
if tbb.found() and cpp.get_define('_GLIBCXX_RELEASE', prefix: '#include <version>') != '' and not sanitizing
  peers += executable('std_algorithms', 'std_algorithms.cpp', dependencies: [tbb, openmp], kwargs: at_full_speed)
endif

if have_opencl and cpp.check_header('boost/compute/version.hpp') and not sanitizing
  peers += executable('boost_compute', 'boost_compute.cpp', cpp_args: '-DNDEBUG', dependencies: opencl, override_options: ['optimization=1'], kwargs: installed)
endif

# It is written for the CUB of CUDA 12.9 and later.
nvcc = find_program(have_cuda ? cuda_root / 'bin/nvcc' : 'nvcc', required: false)
have_cub = have_cuda and nvcc.found() and cuda_version >= 12090 and not sanitizing
if have_cub
  targets = []
  foreach number : get_option('peer_architectures')
    targets += '--generate-code=arch=compute_@0@,code=[compute_@0@,sm_@0@]'.format(number)
  endforeach
  by_nvcc = {
    'command': [
      [nvcc, '-std=c++17', '-O3', '-Xcompiler=-Wall,-Wextra', targets],
      get_option('werror') ? '--Werror=all-warnings' : [],
      ['-I' + meson.project_source_root() / 'lib/include', '-MD', '-MF', '@DEPFILE@'],
      ['-L' + cuda_root / 'lib', '@INPUT@', '-o', '@OUTPUT@'],
    ],
    'depfile': '@BASENAME@.d',
    'build_by_default': true,
  }
  peers += custom_target(input: 'cub.cu', output: 'cub', kwargs: by_nvcc + installed)
endif
