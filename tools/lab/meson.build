test(
  'bundle',
  find_program('bundle_test'),
  args: [meson.project_build_root(), have_emulator ? meson.project_build_root() / 'tools/cuda_emulator' : []],
  depends: [flipfold, benchmarks, conformance_tests, lib_tests, properties],
  suite: ['lab', 'slow', 'lengthy'],
  timeout: 300,
)

test('launches', python, args: [files('launches_test.py'), launches], suite: 'lab', kwargs: short_test)
test('verdicts under compute-sanitizer', find_program('sanitizer_test'), suite: 'lab')
