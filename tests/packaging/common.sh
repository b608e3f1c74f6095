# shellcheck shell=bash
# The start of every script here: an empty folder to work in, and a way to fail.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
export here
rm -rf "$1" && mkdir -p "$1" && cd "$1"
read -ra flags <<<"$FLAGS"

fail() {
  echo "$*" >&2
  exit 1
}

# Prints the optional parts of the library that this machine lacks.
absent_parts() {
  for part in image video mpi cuda; do [[ " $PARTS " == *" $part "* ]] || echo $part; done
}

# Lets a C++ compiler read CUDA headers, and skips MPI's C++ bindings as lockstep::mpi does.
flags+=(-DFMT_SHARED -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX)
# shellcheck disable=SC2034
cuda_as_cpp=$ROOT/cmake/cuda_for_lint.hpp
