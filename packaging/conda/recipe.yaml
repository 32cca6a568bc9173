# Repacks the archive that `./dev package` has built:
#   rattler-build build --recipe packaging/conda --output-dir build/packages/conda
context:
  version: 0.1.0

package:
  name: shim-framework
  version: ${{ version }}

source:
  path: ../../build/packages/shim-framework-${{ version }}-portable-x86_64.tar.xz

build:
  # In a folder of its own, since the environment's lib/ is on the path of all its programs.
  script:
    - mkdir -p "$PREFIX/opt/shim-framework" "$PREFIX/bin"
    - cp -a bin include lib libexec share "$PREFIX/opt/shim-framework"
    - ln -s ../opt/shim-framework/bin/shim_ctl "$PREFIX/bin/shim_ctl"
  dynamic_linking:
    binary_relocation: false
  prefix_detection:
    ignore: true

requirements:
  run:
    - __glibc >=2.28

tests:
  - script:
      - shim_ctl run -o runs -- cat /dev/null 2>&1 | grep 'calls recorded in 1 process'

about:
  summary: Runs a chain of plugins around every API call of an unmodified program
  license: MIT
  license_file:
    - share/doc/shim-framework/LICENSE
    - share/doc/shim-framework/licenses/
