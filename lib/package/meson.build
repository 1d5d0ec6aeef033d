# The library that users link, and how their builds find it.
exports = meson.current_source_dir() / 'exports.map'
libflipfold = library(
  'flipfold',
  objects: internals.extract_all_objects(recursive: true),
  link_language: 'cpp',
  dependencies: [libhwy, openmp, have_opencl ? opencl_loader : [], have_cuda ? dependency('dl') : []],
  link_args: '-Wl,--version-script=' + exports,
  link_depends: exports,
  version: meson.project_version(),
  soversion: 0,
  install: true,
)
install_subdir('../include/flipfold', install_dir: get_option('includedir'))

flipfold_dep = declare_dependency(link_with: libflipfold, include_directories: public_include)
meson.override_dependency('flipfold', flipfold_dep)

import('pkgconfig').generate(libflipfold, description: 'Reverses and reduces N-dimensional arrays')

is_static = get_option('default_library') == 'static'
foreach name : ['flipfoldConfig.cmake', 'flipfoldConfigVersion.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    format: 'cmake@',
    configuration: {
      'VERSION': meson.project_version(),
      'KIND': is_static ? 'STATIC' : 'SHARED',
      'FILE': is_static ? 'libflipfold.a' : 'libflipfold.so.0',
      'NEEDS': (libhwy.type_name() == 'internal' ? '' : 'hwy') + (have_opencl ? ' OpenCL' : ''),
      'INCLUDE_FROM_LIB': run_command(relative_path, prefix / get_option('includedir'), prefix / get_option('libdir'), check: true).stdout(),
    },
    install_dir: get_option('libdir') / 'cmake/flipfold',
  )
endforeach
