# shellcheck shell=bash
# The system packages that ./run needs, and how it gets them.

# A Debian package on each line, and then what it is called elsewhere.
packages_for() {
  case $1 in
    build)
      cat <<'EOF'
g++ a C++20 compiler with OpenMP (GCC 12 or later)
meson Meson 1.0 or later
ninja-build Ninja
pkgconf pkg-config
cmake CMake, through which Meson finds RapidCheck
make Make, which CMake needs for that
python3 Python 3.9 or later
libhwy-dev Highway 1.0.3 or later
opencl-clhpp-headers the Khronos OpenCL C++ bindings
ocl-icd-opencl-dev an OpenCL loader
pocl-opencl-icd PoCL, or another OpenCL runtime
libcli11-dev CLI11
libfmt-dev fmt
nlohmann-json3-dev nlohmann/json
libmd4c-html0-dev md4c, with its HTML renderer
libmd4c-dev md4c, which that needs
libmpfr-dev MPFR
librapidcheck-dev RapidCheck
libgtest-dev GoogleTest
libboost-context-dev Boost.Context, for the tests of CUDA
libboost-dev Boost.Compute, as a target
libeigen3-dev Eigen 3.4, as a target
libtbb-dev oneTBB, for the standard algorithms as a target
python3-numpy NumPy, as a target
EOF
      ;;
    test)
      cat <<'EOF'
oclgrind Oclgrind
libdlpack-dev DLPack's header, for an example
libmpich-dev MPICH, or another MPI
mpich its mpiexec
git Git
xz-utils XZ, for meson dist
chromium-headless-shell Chromium, to test the report
EOF
      ;;
    clang)
      cat <<'EOF'
clang-19 Clang 19, as a second compiler
libomp-19-dev its OpenMP
libclang-rt-19-dev its sanitizers and libFuzzer
EOF
      ;;
    docs) echo doxygen Doxygen ;;
    python)
      cat <<'EOF'
python3-dev Python 3.10 or later, with its headers
python3-venv its module venv
python3-pip pip
ccache ccache, which saves the wheel a second build
EOF
      ;;
    lint)
      cat <<'EOF'
clang-format-19 clang-format 19
clang-tidy-22 clang-tidy 22, the first that does not spend its time in system headers
clang-22 Clang 22, to precompile those headers for it
flake8 flake8
mypy mypy
shellcheck ShellCheck
EOF
      ;;
  esac
}

# shellcheck disable=SC2034 # ./run reads it
packages_installed=false

# Without apt there is no telling what is missing, so this lists it all, until a build has worked.
advise_packages() {
  [ ! -f build/build.ninja ] || return 0
  {
    echo "This system has no apt, so ./run installs nothing. flipfold needs:"
    for group in "$@"; do packages_for "$group"; done | cut -d' ' -f2- | sed 's/^/  /'
  } >&2
  if ! command -v meson >/dev/null; then
    echo "Install those, and run this again." >&2
    exit 2
  fi
}

# Installs the packages of each named group that are missing.
require_packages() {
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    advise_packages "$@"
    return
  fi

  local missing=() group package
  for group in "$@"; do
    while read -r package _; do
      dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
        missing+=("$package")
    done < <(packages_for "$group")
  done
  [ ${#missing[@]} -gt 0 ] || return 0

  echo "Installing these system packages: ${missing[*]}"
  local as_root=()
  if [ "$(id -u)" -ne 0 ]; then
    if ! command -v sudo >/dev/null; then
      echo "That needs root, and there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      exit 2
    fi
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
  # shellcheck disable=SC2034
  packages_installed=true
}
