boost_context = dependency('boost', modules: 'context', required: false, include_type: 'system')
have_emulator = have_cuda and boost_context.found()
if not have_emulator
  reason = 'These tests need the CUDA toolkit and Boost.Context.'
  test('the emulator', find_program('sh'), args: ['-c', f'echo @reason@; exit 77'], suite: ['lib', 'cuda'])
  subdir_done()
endif

# Libraries with the names of NVIDIA's, for tests to put first on LD_LIBRARY_PATH. Never installed.
emulator_options = {
  'include_directories': [public_include, private_include],
  # A sanitizer cannot follow fibres.
  'cpp_args': ['-fno-sanitize=all'],
  'override_options': ['optimization=1'],
}

emulator_driver = shared_library(
  'cuda',
  'access_checks.cpp',
  'device_api.cpp',
  'grid.cpp',
  'memory.cpp',
  'memory_api.cpp',
  'module_api.cpp',
  'stream_api.cpp',
  'streams.cpp',
  soversion: 1,
  dependencies: [cuda, boost_context],
  kwargs: emulator_options,
)

emulator_paths = configure_file(
  output: 'emulator_paths.hpp',
  configuration: {
    'EMULATOR_COMPILER': '"@0@"'.format(' '.join(cpp.cmd_array())),
    'EMULATOR_DRIVER': '"@0@"'.format(emulator_driver.full_path()),
  },
)

emulator_nvrtc = shared_library(
  'nvrtc',
  'nvrtc.cpp',
  custom_target(
    input: files('language.hpp', 'module.hpp'),
    output: 'emulator_text.hpp',
    command: [embed, '@OUTPUT@', 'emulator::text', '@INPUT@'],
  ),
  soversion: 12,
  dependencies: cuda,
  kwargs: emulator_options,
)

emulated_test = long_test + {
  'env': test_environment + {'LD_LIBRARY_PATH': meson.current_build_dir()},
  'depends': [emulator_driver, emulator_nvrtc],
}

emulator_tests = executable(
  'emulator_tests',
  'host_code_test.cpp',
  'fault_detection_test.cpp',
  dependencies: [test_main, cuda],
  override_options: unoptimised,
)
foreach name, filter : {'host code on emulated cuda': 'HostCode.*', 'emulated cuda catches faults': 'FaultDetection.*'}
  test(name, emulator_tests, args: '--gtest_filter=' + filter, suite: ['lib', 'cuda'], kwargs: emulated_test)
endforeach
test('units on emulated cuda', lib_tests, args: '--gtest_filter=Cuda.*:On/*/cuda:LargeOnCuda.Offsets', suite: ['lib', 'cuda'], kwargs: emulated_test)
