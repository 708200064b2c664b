name: paralimr
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gnuradio-core=3.10.12
  - gnuradio-grc
  - gnuradio-qtgui
  - qwt=6.3.0=*_0  # later builds are for Qt 6, and crash GNU Radio's Qt 5 plots
  - gnuradio-zeromq
  # For a radio, add gnuradio-soapy or gnuradio-uhd. For a GPU, take pytorch-gpu instead.
  - pytorch-cpu
  - numpy>=2
  - scipy
  - pip
  - pip:
      - .[dev]
