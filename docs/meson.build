examples = []
foreach name : ['quick_start', 'tour']
  examples += executable(name, 'examples' / name + '.cpp', dependencies: flipfold_dep, override_options: test_optimization)
endforeach

test('examples', python, args: [files('examples/examples_test.py'), examples], suite: 'docs', kwargs: short_test)
