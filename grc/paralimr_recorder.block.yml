id: paralimr_recorder
label: Modulation Recorder
category: '[ParalIMR]'
flags: [python]

parameters:
-   id: folder
    label: Folder
    dtype: string
    default: recordings
-   id: labels
    label: Labels
    dtype: string
    default: unknown
-   id: sample_rate
    label: Sample Rate (S/s)
    dtype: real
    default: samp_rate
-   id: frequency
    label: Centre Frequency (Hz)
    category: Advanced
    dtype: real
    default: '0'
    hide: part
-   id: max_megabytes
    label: Disk Budget (MB)
    dtype: real
    default: '1000'

inputs:
-   domain: stream
    dtype: complex

asserts:
- ${ len(folder) > 0 }
- ${ len(labels) > 0 }
- ${ sample_rate >= 0 }
- ${ max_megabytes > 0 }

templates:
    imports: from gnuradio import paralimr
    make: |-
        paralimr.recorder(
            folder=${folder},
            labels=${labels},
            sample_rate=${sample_rate},
            frequency=(${frequency}) or None,
            max_megabytes=${max_megabytes})
    callbacks:
    - set_labels(${labels})
    - set_sample_rate(${sample_rate})
    - set_frequency((${frequency}) or None)

documentation: |-
    Saves the spans with chosen labels as annotated SigMF, ready for `paralimr learn`.

    Input:
      The output of a Modulation Classifier.

    Parameters:
      Folder: made if need be. Each run adds a recording, and nothing is overwritten.
      Labels: the spans to keep, with commas between them. One that the model lacks is logged.
      Sample Rate, Centre Frequency: of this block's input, for the metadata; 0 takes the classifier's.
      Disk Budget: for all recordings in the folder. At the budget, or on a full disk, recording stops and the stream goes on.

file_format: 1
