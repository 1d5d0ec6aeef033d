ask = [interpreter, '-c']
nanobind_folder = run_command(ask, 'import nanobind; print(nanobind.__path__[0], end="")', check: true).stdout()
numpy_headers = run_command(ask, 'import numpy; print(numpy.get_include(), end="")', check: true).stdout()
# Meson searches the last first. Among Python's, Debian links the headers of an older NumPy.
headers = [
  interpreter.dependency(include_type: 'system'),
  declare_dependency(compile_args: ['-isystem' + nanobind_folder / 'include', '-isystem' + numpy_headers, '-DNDEBUG']),
]

# nanobind ships as source. Its warnings are not ours.
nanobind = static_library(
  'nanobind',
  nanobind_folder / 'src/nb_combined.cpp',
  cpp_args: ['-isystem' + nanobind_folder / 'ext/robin_map/include', '-DNB_COMPACT_ASSERTIONS', '-fno-strict-aliasing', '-w'],
  dependencies: headers,
  gnu_symbol_visibility: 'hidden',
)

interpreter.extension_module(
  '_core',
  'binding/arrays.cpp',
  'binding/complex_product.cpp',
  'binding/module.cpp',
  'binding/numpy_arrays.cpp',
  'binding/options.cpp',
  'binding/partial_sums.cpp',
  dependencies: [flipfold_dep, headers],
  link_with: nanobind,
  # Which of these the wheel gets depends on the version of Meson.
  build_rpath: '$ORIGIN/lib',
  install_rpath: '$ORIGIN/lib',
  install: true,
  install_tag: 'python-runtime',
  subdir: 'flipfold',
)

install_subdir('flipfold', install_dir: interpreter.get_install_dir(), exclude_directories: ['__pycache__', 'testing/__pycache__'], install_tag: 'python-runtime')
# `flipfold.testing` is built on these, and so is a user's own adapter.
interpreter.install_sources('../../conformance/adapters/flipfold_adapter.py', '../../conformance/adapters/flipfold_torch.py')
