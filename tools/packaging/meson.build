packaging = [files('packaging_test.py'), meson.project_build_root()]
if get_option('default_library') != 'static'
  test('installed', python, args: [packaging, 'Installed'], depends: [libflipfold, flipfold, peers], suite: 'packaging', kwargs: short_test)
endif
test('as a subproject', python, args: [packaging, 'Subproject'], suite: ['packaging', 'slow'], kwargs: long_test)
test('from an archive', python, args: [packaging, 'Archive'], suite: ['packaging', 'slow', 'lengthy'], kwargs: long_test)

wheel_test = find_program('wheel_test')
emulator = have_emulator ? meson.project_build_root() / 'tools/cuda_emulator' : ''
in_python = long_test + {'env': mpi_test['env'], 'timeout': 3000, 'priority': 2, 'depends': have_emulator ? emulated_test['depends'] : []}
test('the wheel', wheel_test, args: ['wheel', emulator], suite: ['python', 'slow'], kwargs: in_python)
test('pip install from git', wheel_test, args: ['git', emulator], suite: ['python', 'slow', 'lengthy'], is_parallel: false, kwargs: in_python)
