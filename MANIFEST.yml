title: gr-paralimr
version: 0.1.0
brief: Modulation recognition that works on real signals and keeps learning
tags:
  - modulation recognition
  - machine learning
  - incremental learning
author:
  - The gr-paralimr developers
copyright_owner:
  - The gr-paralimr developers
license: GPL-3.0-or-later
gr_supported_version:
  - "3.10"
description: |-
  Tags an I/Q stream with its modulation, after finding, centring and resampling the strongest
  signal. A separate toolkit trains its models in class-incremental stages by the ParalIMR method.
