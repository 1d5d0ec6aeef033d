# Some of its faults read or write out of bounds, so it is not for a sanitizer.
drawn_mutant = executable(
  'drawn_mutant',
  'arithmetic.cpp',
  'declaration.cpp',
  'draw.cpp',
  'elements.cpp',
  'faults.cpp',
  'faulty_arithmetic.cpp',
  'fold.cpp',
  'main.cpp',
  'plan.cpp',
  'reduce.cpp',
  'reduce_selected.cpp',
  'reverse.cpp',
  'scaled_sum.cpp',
  'selected_fold.cpp',
  'selector.cpp',
  'statistics_witness.cpp',
  'stretches.cpp',
  'user_operators.cpp',
  'variance.cpp',
  'view.cpp',
  'witness.cpp',
  'witness_data.cpp',
  dependencies: adapter_dep,
)

# README.md has the whole measurement.
test(
  'a sample of drawn mutants is caught',
  python,
  args: [files('catch_rate.py'), flipfold, drawn_mutant, '--draws', '4', '--twins', '1', '--least-rate', '0.9'],
  suite: ['mutants', 'slow'],
  kwargs: long_test,
)
test(
  'a sample of drawn mutants of statistics is caught',
  python,
  args: [files('catch_rate.py'), flipfold, drawn_mutant, '--classes', 'statistics', '--first', '900000', '--draws', '4', '--twins', '0', '--least-rate', '0.9'],
  suite: ['mutants', 'slow'],
  kwargs: long_test,
)
