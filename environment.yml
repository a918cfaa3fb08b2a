# Everything that building gresly needs, with no root. See docs/install.md.
name: gresly
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_linux-64=12
  # What is built against this runs on glibc 2.28 and later.
  - sysroot_linux-64=2.28
  - cmake>=3.25
  - ninja
  - pkg-config
  - cli11
  - cpp-expected
  - fmt=9
  - libhwloc
  - libxml2-devel  # hwloc.pc names it.
  - libsqlite
  - nlohmann_json
  - pugixml
  # Later versions bring dozens of Abseil libraries, which slow every start.
  - re2=2022.06.01
  - yaml-cpp
  # The other build would bring LZO, which is under the GPL, into the portable packages.
  - libarchive=*=lgpl*
  # For packaging/make-wheel.
  - wheel
