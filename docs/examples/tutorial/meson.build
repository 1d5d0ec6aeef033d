follow = [files('tutorial_test.py'), flipfold]
if have_opencl
  tutorial_adapter = executable('adapter', 'adapter.cpp', dependencies: [adapter_dep, opencl], override_options: unoptimised)
  test(
    'tutorial on opencl',
    if_device,
    args: [flipfold, 'opencl', python.full_path(), follow, 'opencl', tutorial_adapter],
    suite: ['docs', 'opencl'],
    kwargs: long_test,
  )
endif
foreach language : ['python', 'julia']
  test('tutorial in ' + language, numpy_python, args: [follow, language], suite: 'docs', kwargs: long_test)
endforeach
