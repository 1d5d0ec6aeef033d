# [source, test's name, suites besides this folder's, dependencies]
examples = [['quick_start', 'quick start', [], []], ['tour', 'tour', [], []]]
if have_opencl
  examples += [['own_opencl', 'example on opencl', ['opencl'], opencl]]
endif
if have_cuda
  runtime = cpp.find_library('cudart_static', dirs: [cuda_root / 'lib64', cuda_root / 'lib'], required: false)
  if runtime.found()
    examples += [['own_cuda', 'example on a cuda gpu', ['gpu'], [cuda, runtime, dependency('threads')]]]
  endif
endif

foreach one : examples
  example = executable(
    one[0],
    'examples' / one[0] + '.cpp',
    dependencies: [flipfold_dep, one[3]],
    override_options: unoptimised,
  )
  test(one[1], python, args: [files('examples/examples_test.py'), example], suite: ['docs'] + one[2], kwargs: short_test)
endforeach
test('samples are from examples', python, args: files('examples/examples_test.py'), suite: 'docs')
