# Libraries with the names of NVIDIA's, for tests to put first on LD_LIBRARY_PATH. Never installed.
stand_in_options = {
  'include_directories': [public_include, private_include],
  # A sanitizer cannot follow fibres.
  'cpp_args': ['-fno-sanitize=all'],
  'override_options': ['optimization=1'],
}

stand_in_driver = shared_library(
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
  kwargs: stand_in_options,
)

stand_in_paths = configure_file(
  output: 'stand_in_paths.hpp',
  configuration: {
    'STAND_IN_COMPILER': '"@0@"'.format(' '.join(cpp.cmd_array())),
    'STAND_IN_DRIVER': '"@0@"'.format(stand_in_driver.full_path()),
  },
)

stand_in_nvrtc = shared_library(
  'nvrtc',
  'nvrtc.cpp',
  custom_target(
    input: files('language.hpp', 'module.hpp'),
    output: 'stand_in_text.hpp',
    command: [embed, '@OUTPUT@', 'stand_in::text', '@INPUT@'],
  ),
  soversion: 12,
  dependencies: cuda,
  kwargs: stand_in_options,
)

emulated_test = long_test + {
  'env': test_environment + {'LD_LIBRARY_PATH': meson.current_build_dir()},
  'depends': [stand_in_driver, stand_in_nvrtc],
}

stand_in_tests = executable(
  'stand_in_tests',
  'host_code_test.cpp',
  'teeth_test.cpp',
  dependencies: [test_main, cuda],
  override_options: unoptimised,
)
foreach name, filter : {'host code on emulated cuda': 'HostCode.*', 'emulated cuda catches faults': 'Teeth.*'}
  test(name, stand_in_tests, args: '--gtest_filter=' + filter, suite: ['lib', 'cuda'], kwargs: emulated_test)
endforeach
