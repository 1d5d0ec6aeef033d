project(
  'flipfold',
  'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 1.0.0',
  default_options: ['cpp_std=c++20', 'optimization=2', 'debug=false', 'warning_level=3'],
)

cpp = meson.get_compiler('cpp')
python = find_program('python3')
embed = [python, files('tools/embed.py')]
sanitizing = get_option('b_sanitize') != 'none'

# A mapped element is rounded before it is added, so a square must not fuse with a sum.
add_project_arguments(cpp.get_supported_arguments('-ffp-contract=off'), language: 'cpp')

subdir('lib')

wanted = get_option('command')
cli11 = dependency('CLI11', required: wanted, include_type: 'system')
fmt = dependency('fmt', required: wanted, include_type: 'system')
json = dependency('nlohmann_json', required: wanted, include_type: 'system')
mpfr = dependency('mpfr', required: wanted)
rapidcheck = dependency('rapidcheck', modules: 'rapidcheck', required: wanted)
have_command = cli11.found() and fmt.found() and json.found() and mpfr.found() and rapidcheck.found()

if have_command
  subdir('spec')
  subdir('conformance')
endif
