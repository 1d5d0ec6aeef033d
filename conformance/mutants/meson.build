# Its faults include undefined behaviour, so it is not for a sanitizer.
mutant = executable('mutant', 'custom.cpp', 'dims.cpp', 'exact.cpp', 'invariant.cpp', 'main.cpp', 'reduce.cpp', 'reverse.cpp', dependencies: adapter_dep)

suites = ['mutants', 'slow']
test('the twin passes', flipfold, args: ['conform', '--target', 'exec:\'@0@\''.format(mutant.full_path()), '--shard', '1/23'], depends: mutant, suite: suites, kwargs: long_test)
foreach level, name : {'quick': 'mutants are caught', 'huge': 'a mutant of 32-bit offsets is caught'}
  test(
    name,
    python,
    args: [files('mutants_test.py'), flipfold, mutant, have_opencl ? tutorial_adapter : 'none', level],
    suite: suites + (level == 'huge' ? ['lengthy'] : []),
    kwargs: long_test,
  )
endforeach
probed = executable('probed', 'probed.cpp', dependencies: adapter_dep)
test('probe finds the truth of drawn kernels', python, args: [files('probed_test.py'), flipfold, probed], suite: suites, kwargs: long_test)
subdir('drawn')
