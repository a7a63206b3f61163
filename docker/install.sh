#!/bin/sh
# Installs sherdlab into the active environment. Run it in the checkout.
# usage: install.sh cpu|gpu [EXTRAS]
set -eu
device=${1:-} extras=${2:-}
case "$device" in
  cpu | gpu) ;;
  *) echo "DEVICE must be cpu or gpu, not '$device'." >&2 && exit 2 ;;
esac

python -m pip install --no-cache-dir --constraint constraints.txt ".${extras:+[$extras]}"
if [ "$device" = gpu ]; then
  # The two builds of ONNX Runtime fill the same folder. This one brings its own CUDA and cuDNN.
  python -m pip uninstall --yes onnxruntime
  python -m pip install --no-cache-dir --constraint constraints.txt "onnxruntime-gpu[cuda,cudnn]"
fi
