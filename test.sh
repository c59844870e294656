#!/usr/bin/env bash
# Installs what the tests need, then checks formatting, lints, and runs every test. Arguments go to `cargo test`.
set -euo pipefail
cd "$(dirname "$0")"

packages=(
    build-essential
    libegl1 libegl-mesa0 libgl1-mesa-dri libegl-dev                       # OpenGL without a display; building exports
    libgl1 libglx-mesa0 libx11-xcb1 libxcursor1 libxi6 libxkbcommon-x11-0 # a window
    xvfb xauth xdotool xclip procps weston bsdutils                       # driving it, and watching workers
    ocl-icd-libopencl1 pocl-opencl-icd python3-pip                        # OpenCL on the processor; fetching NVRTC
    glslang-tools shellcheck                                              # linters
)

if command -v dpkg-query >/dev/null; then
    missing=()
    for package in "${packages[@]}"; do
        [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    if ((${#missing[@]})); then
        echo "Installing missing system packages: ${missing[*]}"
        as_root=()
        ((EUID == 0)) || as_root=(sudo)
        "${as_root[@]}" apt-get update -qq
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
    fi
else
    echo "This is not Debian or Ubuntu, so nothing is installed. The tests need the equivalents of: ${packages[*]}"
fi
cargo fmt --version >/dev/null 2>&1 || { echo "Installing rustfmt"; rustup component add rustfmt; }
cargo clippy --version >/dev/null 2>&1 || { echo "Installing clippy"; rustup component add clippy; }

# NVRTC compiles the CUDA kernels without a GPU. If it is missing, those tests say that they are skipped, and fail in CI.
nvrtc=$PWD/target/nvrtc
[[ -d $nvrtc/nvidia ]] || python3 -m pip install -q --no-deps --target "$nvrtc" nvidia-cuda-nvrtc-cu12==12.9.86 ||
    echo "NVRTC could not be installed, so the CUDA kernels are not compiled."
export LD_LIBRARY_PATH=$nvrtc/nvidia/cuda_nvrtc/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

# The Windows code is type-checked against that target's standard library: rustup's, or else conda-forge's.
windows=x86_64-pc-windows-msvc
if [[ ! -d $(rustc --print target-libdir --target $windows) ]]; then
    release=$(rustc --version | cut -d' ' -f2)
    sysroot=$PWD/target/windows-std-$release
    if [[ -d $sysroot/lib/rustlib/$windows ]] || { command -v micromamba >/dev/null &&
        micromamba create -qy -p "$sysroot" --override-channels -c conda-forge --no-deps "rust-std-$windows=$release"; }; then
        export CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS="--sysroot $sysroot"
    else
        rustup target add $windows
    fi
fi

# Other drivers, beside the system's. The tests of one that cannot be fetched say that they are skipped, and fail in CI.
for driver in radeonsi iris zink mesa-new; do
    tools/other-driver target/drivers $driver true || echo "$driver could not be fetched, so its tests in drivers.rs are skipped."
done
tools/piglit target/piglit || echo "piglit could not be fetched, so the comparison with its runner is skipped."

shellcheck test.sh .ci/run tools/*
cargo fmt --check
cargo clippy --locked --all-targets -- -D warnings
cargo clippy --locked --target $windows -- -D warnings
cargo test --locked --no-fail-fast "$@"
