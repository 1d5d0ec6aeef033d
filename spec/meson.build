chapters = files(
  'arrays.md',
  'reverse.md',
  'reductions.md',
  'accuracy.md',
  'calls.md',
  'differences.md',
  'exact.md',
  'custom.md',
  'statistics.md',
  'selection.md',
)

oracle_header = custom_target(
  input: chapters,
  output: 'oracle.hpp',
  command: [python, files('extract.py'), '@OUTPUT@', '@INPUT@'],
)

spec_text = custom_target(
  input: files('README.md') + chapters,
  output: 'spec_text.hpp',
  command: [embed, '@OUTPUT@', 'flipfold::conformance::spec_text', '@INPUT@'],
)

spec_dep = declare_dependency(
  sources: [oracle_header, spec_text],
  include_directories: include_directories('.'),
  dependencies: mpfr,
)
