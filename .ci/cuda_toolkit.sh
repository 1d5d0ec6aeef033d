# shellcheck shell=bash
# Puts a CUDA toolkit on the path: the machine's own, or else NVIDIA's wheels, in build/.

if ! command -v nvcc >/dev/null && [ ! -x /usr/local/cuda/bin/nvcc ]; then
  require_packages python
  /usr/bin/python3 -m pip install --quiet --no-deps --upgrade --target build/cuda-wheels \
    nvidia-cuda-{nvcc,nvrtc,crt}==13.0.88 nvidia-nvvm==13.0.88 \
    nvidia-cuda-runtime==13.0.96 nvidia-cuda-cccl==13.0.85
  PATH=$PWD/build/cuda-wheels/nvidia/cu13/bin:$PATH
fi
