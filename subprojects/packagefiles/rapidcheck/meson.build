project('rapidcheck', 'cpp', default_options: ['warning_level=0', 'werror=false'])

# The revision is pinned, so the list cannot go stale.
sources = run_command('find', 'src', '-name', '*.cpp', check: true).stdout().split()
rapidcheck = static_library('rapidcheck', sources, include_directories: ['include', 'src'])
rapidcheck_dep = declare_dependency(link_with: rapidcheck, include_directories: 'include')
