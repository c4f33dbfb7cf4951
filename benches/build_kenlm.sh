#!/bin/sh
# Build KenLM 0.3.0 for release: its programs in DIR/build/bin, for compare.py --kenlm, and its
# module in PYTHON's environment.
#
# Needs pip, CMake, a C++ compiler and Boost. On Debian:
#   apt-get install cmake g++ libboost-program-options-dev libboost-system-dev \
#     libboost-thread-dev libboost-test-dev
#
# MAX_ORDER is KenLM's default of 6 unless set. Raise it only to compare higher orders:
# it enlarges KenLM's query state at every order.
set -eu

dir=${1:?usage: [MAX_ORDER=7] [PYTHON=python3] build_kenlm.sh DIR}
python=${PYTHON:-python3}
version=0.3.0
source="$dir/kenlm-$version"
config() { "$python" -c "import sys, sysconfig; print($1)"; }

mkdir -p "$dir"
"$python" -m pip download --quiet --no-deps --no-binary kenlm --dest "$dir" "kenlm==$version"
tar -xzf "$source.tar.gz" -C "$dir"
# The C++ that it ships was generated for older Pythons, and does not compile for 3.14.
"$python" -m pip install --quiet cython
"$python" -m cython --cplus "$source/python/kenlm.pyx"
cmake -S "$source" -B "$dir/build" -Wno-dev --log-level=WARNING \
    -DCMAKE_BUILD_TYPE=Release -DKENLM_MAX_ORDER="${MAX_ORDER:-6}" -DENABLE_PYTHON=ON \
    -DPYTHON_EXECUTABLE="$(config sys.executable)" \
    -DPYTHON_INCLUDE_DIR="$(config 'sysconfig.get_path("include")')" \
    -DPYTHON_LIBRARY="$(config '"{LIBDIR}/{LDLIBRARY}".format(**sysconfig.get_config_vars())')"
cmake --build "$dir/build" --parallel "$(getconf _NPROCESSORS_ONLN)" \
    --target lmplz build_binary query kenlm_benchmark kenlm_python
cp "$dir/build/lib/kenlm.so" "$(config 'sysconfig.get_path("platlib")')"
echo "Pass --kenlm $dir/build/bin to benches/compare.py"
