properties = executable(
  'properties',
  'device_test.cpp',
  'laws_test.cpp',
  'oclgrind_test.cpp',
  'plan_census.cpp',
  'property.cpp',
  'reference_test.cpp',
  dependencies: [conformance_dep, test_main],
  override_options: test_optimization,
)

# [name, GoogleTest filter, suites besides this folder's]
foreach one : [
  ['reference against oracle', 'On/Reference.*', []],
  ['laws on cpu', 'LawsOnCpu.*', []],
  ['laws on opencl', 'LawsOnOpenCl.*', ['opencl', 'slow']],
  ['opencl against reference', 'Compiled.AgreesWithTheReference', ['opencl']],
  ['opencl with other geometries', 'Compiled.*-Compiled.AgreesWithTheReference', ['opencl', 'slow']],
]
  test(
    one[0],
    properties,
    args: '--gtest_filter=' + one[1],
    suite: ['property_tests'] + one[2],
    kwargs: long_test,
  )
endforeach

# Oclgrind preloads itself, which a sanitizer does not allow.
if not sanitizing
  under_oclgrind = find_program('under_oclgrind')
  suites = ['property_tests', 'opencl']
  test(
    'opencl under oclgrind',
    under_oclgrind,
    args: [properties, '--gtest_filter=Simulated.*'],
    suite: suites,
    kwargs: long_test,
  )
  foreach fault : ['MissesABarrier', 'ReadsPastTheEnd']
    test(
      'oclgrind catches ' + fault,
      under_oclgrind,
      args: ['--expect-report', properties, '--gtest_filter=Faulty.' + fault],
      suite: suites,
      kwargs: short_test,
    )
  endforeach
endif
