project('app', 'cpp', default_options: 'cpp_std=c++20')
executable('app', 'app.cpp', dependencies: dependency('flipfold'))
