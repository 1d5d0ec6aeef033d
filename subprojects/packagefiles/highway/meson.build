project('highway', 'cpp', version: '1.0.3', default_options: ['warning_level=0', 'werror=false'])

hwy = static_library(
  'hwy',
  'hwy/aligned_allocator.cc',
  'hwy/per_target.cc',
  'hwy/print.cc',
  'hwy/targets.cc',
  gnu_symbol_visibility: 'hidden',
)
meson.override_dependency('libhwy', declare_dependency(link_with: hwy, include_directories: '.'))
