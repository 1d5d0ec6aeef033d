project('opencl-clhpp', version: '2023.02.06')

meson.override_dependency('opencl-clhpp', declare_dependency(include_directories: 'include'))
