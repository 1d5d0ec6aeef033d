# The library that users link, and how their builds find it.
exports = meson.current_source_dir() / 'exports.map'
libflipfold = library(
  'flipfold',
  objects: internals.extract_all_objects(recursive: true),
  link_language: 'cpp',
  dependencies: [libhwy, threads, have_opencl ? opencl_loader : [], have_cuda ? dependency('dl') : []],
  # Its threads never end, so its code has to stay after a dlclose.
  link_args: ['-Wl,--version-script=' + exports, '-Wl,-z,nodelete'],
  link_depends: exports,
  soversion: 0,
  install: true,
  # A wheel cannot hold the link from a short name to a versioned one.
  kwargs: in_wheel.get('lib', {'version': meson.project_version()}),
)
install_subdir('../include/flipfold', kwargs: in_wheel.get('include', {'install_dir': get_option('includedir')}))

flipfold_dep = declare_dependency(link_with: libflipfold, include_directories: public_include)
meson.override_dependency('flipfold', flipfold_dep)

if as_wheel
  subdir_done()
endif

import('pkgconfig').generate(libflipfold, description: 'Reverses and reduces N-dimensional arrays')

# Without dpkg-dev, Meson chooses lib64 on Debian, whose CMake does not look there.
unsearched = get_option('libdir') == 'lib64' and fs.exists('/etc/debian_version')
cmake_folder = prefix / (unsearched ? 'lib' : get_option('libdir')) / 'cmake/flipfold'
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
      'LIBDIR': run_command(relative_path, prefix / get_option('libdir'), cmake_folder, check: true).stdout(),
      'INCLUDEDIR': run_command(relative_path, prefix / get_option('includedir'), cmake_folder, check: true).stdout(),
    },
    install_dir: cmake_folder,
  )
endforeach
