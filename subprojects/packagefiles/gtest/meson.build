project('gtest', 'cpp', version: '1.12.1', default_options: ['warning_level=0', 'werror=false'])

gtest = static_library(
  'gtest',
  'googletest/src/gtest-all.cc',
  include_directories: ['googletest', 'googletest/include'],
  dependencies: dependency('threads'),
)
meson.override_dependency('gtest', declare_dependency(link_with: gtest, include_directories: 'googletest/include'))
