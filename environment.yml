# The tools that build and test Fitout. `npm run setup` installs them into .tools/env.
name: fitout
channels:
  - conda-forge
dependencies:
  # The Wasm build. There is no wasm32 library for 1.95, the oldest Rust that the crate supports.
  - rust=1.96.0
  - rust-std-wasm32-unknown-unknown=1.96.0
  - binaryen=121
  # The check of dependencies.
  - cargo-deny=0.19.0
  # The real programs that tests and benchmarks run.
  - etcd=3.4.16
  - kubernetes-client=1.34.3
  - kubernetes-server=1.34.3
  - kubernetes-helm=4.2.0
  - kustomize=5.8.1
