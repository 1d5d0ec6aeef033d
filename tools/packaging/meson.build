packaging = [files('packaging_test.py'), meson.project_build_root()]
if get_option('default_library') != 'static'
  test('installed', python, args: [packaging, 'Installed'], depends: [libflipfold, flipfold, peers], suite: 'packaging', kwargs: short_test)
endif
test('as a subproject', python, args: [packaging, 'Subproject'], suite: ['packaging', 'slow'], kwargs: long_test)
test('from an archive', python, args: [packaging, 'Archive'], suite: ['packaging', 'slow', 'lengthy'], kwargs: long_test)
