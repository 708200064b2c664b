id: paralimr_logger
label: Transmission Logger
category: '[ParalIMR]'
flags: [python]

parameters:
-   id: path
    label: Log
    dtype: file_save
    default: log.sqlite
-   id: labels
    label: Saved Labels
    dtype: string
    default: unknown
-   id: max_megabytes
    label: Disk Budget (MB)
    category: Advanced
    dtype: real
    default: '250'
    hide: part

inputs:
-   domain: message
    id: transmissions
-   domain: message
    id: bursts
    optional: true
-   domain: message
    id: coverage
    optional: true

asserts:
- ${ len(path) > 0 }
- ${ max_megabytes >= 0 }

templates:
    imports: from gnuradio import paralimr
    make: paralimr.logger(${path}, ${labels}, max_megabytes=${max_megabytes})

documentation: |-
    Writes every transmission to an SQLite log, which `paralimr report` reads.

    Input, each from the Band Survey's port of the same name:
      transmissions: what is logged.
      bursts: needed to save samples.
      coverage: needed to record when the receiver was off or overloaded.

    Parameters:
      Log: made if need be. Each run adds to it.
      Saved Labels: whose samples are saved beside the log, with commas between them, or all.
      Disk Budget: for those samples. Some of every emitter are kept before more of any.

file_format: 1
