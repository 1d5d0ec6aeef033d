# Only what the parsers reach, so that it is quick to build. The linker drops the rest of each file.
instrumented = ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']
executable(
  'fuzz_parsers',
  'fuzz_parsers.cpp',
  '../../lib/core/layout.cpp',
  '../../lib/core/text.cpp',
  '../cases/case.cpp',
  '../cases/case_line.cpp',
  '../cases/literal.cpp',
  '../cases/printable.cpp',
  '../cases/words.cpp',
  '../clauses/clause.cpp',
  '../files/npy_header.cpp',
  '../files/numpy_type.cpp',
  '../files/python_literal.cpp',
  '../targets/support.cpp',
  '../workers/replies.cpp',
  include_directories: [public_include, private_include, include_directories('..')],
  dependencies: [spec_dep, fmt],
  cpp_args: [instrumented, '-ffunction-sections', '-D_GLIBCXX_ASSERTIONS'],
  link_args: [instrumented, '-Wl,--gc-sections,-z,start-stop-gc'],
  build_by_default: false,
)
