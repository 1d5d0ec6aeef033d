# Only what the parsers reach, so that it is quick to build. The linker drops the rest of each file.
instrumented = ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']
executable(
  'fuzz_parsers',
  '../../conformance/cases/case.cpp',
  '../../conformance/cases/case_line.cpp',
  '../../conformance/cases/literal.cpp',
  '../../conformance/cases/printable.cpp',
  '../../conformance/cases/words.cpp',
  '../../conformance/files/npy_header.cpp',
  '../../conformance/files/numpy_type.cpp',
  '../../conformance/files/python_literal.cpp',
  '../../conformance/oracle/clause.cpp',
  '../../conformance/targets/replies.cpp',
  '../../conformance/targets/support.cpp',
  '../../lib/core/layout.cpp',
  '../../lib/core/text.cpp',
  'fuzz_parsers.cpp',
  include_directories: [public_include, private_include, include_directories('../../conformance')],
  dependencies: [spec_dep, fmt],
  cpp_args: [instrumented, '-ffunction-sections', '-D_GLIBCXX_ASSERTIONS'],
  link_args: [instrumented, '-Wl,--gc-sections,-z,start-stop-gc'],
  build_by_default: false,
)
