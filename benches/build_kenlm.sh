#!/bin/sh
# Build KenLM 0.3.0's programs for release in DIR/build/bin, for compare.py --kenlm.
#
# Needs pip, CMake, a C++ compiler and Boost. On Debian:
#   apt-get install cmake g++ libboost-program-options-dev libboost-system-dev \
#     libboost-thread-dev libboost-test-dev
#
# MAX_ORDER is KenLM's default of 6 unless set. Raise it only to compare higher orders:
# it enlarges KenLM's query state at every order.
set -eu

dir=${1:?usage: [MAX_ORDER=7] [PYTHON=python3] build_kenlm.sh DIR}
version=0.3.0

mkdir -p "$dir"
"${PYTHON:-python3}" -m pip download --no-deps --no-binary kenlm --dest "$dir" "kenlm==$version"
tar -xzf "$dir/kenlm-$version.tar.gz" -C "$dir"
cmake -S "$dir/kenlm-$version" -B "$dir/build" \
    -DCMAKE_BUILD_TYPE=Release -DKENLM_MAX_ORDER="${MAX_ORDER:-6}"
cmake --build "$dir/build" --parallel "$(getconf _NPROCESSORS_ONLN)" \
    --target lmplz build_binary query kenlm_benchmark
echo "Pass --kenlm $dir/build/bin to benches/compare.py"
