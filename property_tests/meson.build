properties = executable(
  'properties',
  sanitizing ? [] : 'check_laws_test.cpp',  # It is mostly RapidCheck, and slow to instrument.
  'device_test.cpp',
  'gpu_plans_test.cpp',
  'laws_test.cpp',
  'loops_test.cpp',
  'oclgrind_test.cpp',
  'partial_sums.cpp',
  'plan_census.cpp',
  'property.cpp',
  'reference_test.cpp',
  parity_text,
  have_cuda ? ['cuda_code_test.cpp', 'ptx.cpp', kernel_text] : [],
  dependencies: [conformance_dep, test_main, cuda, rapidcheck],
  cpp_pch: '../tools/precompiled.hpp',
  override_options: unoptimised,
)

# [name, GoogleTest filter, suites besides this folder's, how to run it]
runs = [
  ['reference against oracle', 'On/*Reference.*', [], long_test],
  ['loops against oracle', 'Loops.*', [], long_test],
  ['laws on cpu', 'LawsOnCpu.*:CheckLaws.*', [], long_test],
  ['plans for a gpu', 'GpuPlans.*', [], short_test],
  ['laws on opencl', 'On/Laws.*/opencl', ['opencl', 'slow'], long_test],
  ['opencl against reference', 'Compiled.AgreesWithTheReference', ['opencl'], long_test],
  ['opencl with other geometries', 'Compiled.*-Compiled.AgreesWithTheReference', ['opencl', 'slow'], long_test],
  ['a cuda gpu against reference', 'Cuda.*:On/Laws.*/cuda', ['gpu'], long_test],
]
if have_cuda
  runs += [
    ['nvrtc compiles every kernel', 'CudaCompiles.*', ['cuda', 'slow'], toolkit_test],
    ['ptx of the workloads', 'CudaCode.*', ['cuda', 'slow'], toolkit_test],
  ]
endif
if have_emulator
  runs += [['emulated cuda against reference', 'Cuda.*:On/Laws.*/cuda', ['cuda'], emulated_test]]
endif
foreach one : runs
  test(one[0], properties, args: '--gtest_filter=' + one[1], suite: ['property_tests'] + one[2], kwargs: one[3])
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
  if have_opencl
    test('exit under oclgrind', under_oclgrind, args: exit_test, suite: suites, kwargs: short_test)
  endif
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
