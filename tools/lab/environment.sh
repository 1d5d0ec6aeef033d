# shellcheck shell=bash
# Lets the bundle's programs run from wherever it was unpacked, even with an empty environment.

bundle=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export PATH=${PATH:+$PATH:}/usr/bin:/bin:${CUDA_HOME:-/usr/local/cuda}/bin:/usr/local/nvidia/bin

# A container has its driver in /usr/local/nvidia.
export LD_LIBRARY_PATH=$bundle/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}:/usr/local/nvidia/lib64
if ! "$bundle/libexec/flipfold" --version >/dev/null 2>&1; then
  LD_LIBRARY_PATH=$bundle/lib/fallback:$LD_LIBRARY_PATH
fi

# There it often has NVIDIA's OpenCL, but not the file that names it to the loader.
if [ -z "${OCL_ICD_VENDORS:-}" ] && ! compgen -G '/etc/OpenCL/vendors/*.icd' >/dev/null; then
  export OCL_ICD_VENDORS=libnvidia-opencl.so.1
fi
