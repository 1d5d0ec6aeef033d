project(
  'flipfold',
  'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 1.0.0',
  default_options: ['cpp_std=c++20', 'optimization=2', 'debug=false', 'warning_level=3'],
)

cpp = meson.get_compiler('cpp')
fs = import('fs')
python = find_program('python3')
embed = [python, files('tools/embed.py')]
sanitizing = get_option('b_sanitize') != 'none'
prefix = get_option('prefix')
as_wheel = get_option('wheel')
relative_path = [python, '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]), end="")']

# A mapped element is rounded before it is added, so a square must not fuse with a sum.
add_project_arguments(cpp.get_supported_arguments('-ffp-contract=off'), language: 'cpp')

# A switch that leaves out an operator must not compile.
add_project_arguments(cpp.get_supported_arguments('-Werror=switch'), language: 'cpp')

# Meson 1.4 and later have libstdc++ check every index, in the innermost loops too.
if meson.version().version_compare('>= 1.4') and not sanitizing
  add_project_arguments('-U_GLIBCXX_ASSERTIONS', language: 'cpp')
endif

# Inline checks take GCC a third of its time. ASan also finds what those two of UBSan's would.
# A test stops at the first report, so the code to go on from one would only cost a fifth more.
if sanitizing and cpp.get_id() == 'gcc'
  add_project_arguments('--param=asan-instrumentation-with-call-threshold=0', '-fno-sanitize=null,object-size', '-fno-sanitize-recover=all', language: 'cpp')
endif

# A project that takes flipfold as a subproject gets only the library, unless it asks for more.
want_tests = get_option('tests').disable_auto_if(meson.is_subproject())
gtest = dependency('gtest', required: want_tests, include_type: 'system')

# Tests leave the user's caches alone. The sanitizer build, inside the plain one, shares its PoCL's.
pocl_cache = meson.project_build_root() / (fs.name(meson.project_build_root()) == 'sanitize' ? '..' : '.') / 'pocl-cache'
test_environment = {'PYTHONDONTWRITEBYTECODE': '1', 'FLIPFOLD_CACHE_DIR': '', 'POCL_CACHE_DIR': pocl_cache}
if sanitizing
  test_environment += {
    'ASAN_OPTIONS': 'allocator_may_return_null=1',
    'LSAN_OPTIONS': 'print_suppressions=0:suppressions=' + meson.project_source_root() / 'tools/leaks.supp',
    'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1',
  }
else
  # Meson would have every block filled, which slows the kernel compilers by a sixth.
  test_environment += {'MALLOC_PERTURB_': '0'}
endif
# For code, such as a test's own, that takes longer to optimise than to run.
unoptimised = ['optimization=0']
short_test = {'env': test_environment, 'timeout': 300}
long_test = {'env': test_environment, 'timeout': 900, 'priority': 1}
# For a test that starts the command hundreds of times. Looking for leaks would take most of its time.
many_runs = {'env': test_environment + {'ASAN_OPTIONS': 'allocator_may_return_null=1:detect_leaks=0'}}

# A wheel has only what is installed with this tag. The package's folder stands for the prefix.
in_wheel = {}
if as_wheel
  interpreter = import('python').find_installation(pure: false)
  foreach folder : ['bin', 'include', 'lib', 'libexec/flipfold/adapters']
    in_wheel += {folder: {'install_dir': interpreter.get_install_dir() / 'flipfold' / folder, 'install_tag': 'python-runtime'}}
  endforeach
endif

subdir('lib')
have_emulator = false
if gtest.found()
  test('folders include only those below them', python, args: files('tools/layers_test.py'), suite: 'lib', kwargs: short_test)
  subdir('tools/cuda_emulator')
endif

wanted = get_option('command').disable_auto_if(meson.is_subproject())
cli11 = dependency('CLI11', required: wanted, include_type: 'system')
fmt = dependency('fmt', required: wanted, include_type: 'system')
json = dependency('nlohmann_json', required: wanted, include_type: 'system')
md4c = dependency('md4c-html', required: wanted, include_type: 'system')
mpfr = dependency('mpfr', required: wanted)
# `modules` is for an installed CMake package. It is part of a dependency's name for Meson, so the
# wrap provides a variable, and does not override the name.
rapidcheck = dependency('rapidcheck', modules: 'rapidcheck', required: wanted, include_type: 'system')

have_cub = false
have_command = cli11.found() and fmt.found() and json.found() and md4c.found() and mpfr.found() and rapidcheck.found()
if have_command
  subdir('spec')
  subdir('conformance')
  if as_wheel
    subdir('lib/python')
    subdir_done()
  endif
  if cpp.get_id() == 'clang'
    subdir('tools/fuzz')
  endif
  if not sanitizing
    subdir('tools/benchmarks')
  endif
  launches = executable('launches', 'tools/lab/launches.cpp', kernel_text, dependencies: [conformance_dep, json], override_options: unoptimised)
  alias_target('product', libflipfold, flipfold, peers, launches)
  manual = get_option('datadir') / 'doc/flipfold'
  install_data('README.md', 'LICENSE', install_dir: manual)
  install_subdir('docs', install_dir: manual, exclude_files: 'meson.build')
  install_data(files('spec/README.md') + chapters, install_dir: manual / 'spec')
  if gtest.found()
    subdir('property_tests')
    if not sanitizing
      subdir('docs/examples/tutorial')
      subdir('conformance/mutants')
      subdir('tools/lab')
      subdir('tools/packaging')
    endif
  endif
endif
if gtest.found() and not sanitizing
  subdir('docs')
  if have_command
    alias_target('bundled', flipfold, peers, conformance_tests, benchmarks, lib_tests, properties, have_cub ? [block_reduce, group_cuda] : [])
  endif
endif
