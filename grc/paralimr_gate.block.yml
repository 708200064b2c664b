id: paralimr_gate
label: Modulation Gate
category: '[ParalIMR]'
flags: [python]

parameters:
-   id: labels
    label: Labels
    dtype: string
    default: FM
-   id: sample_rate
    label: Sample Rate (S/s)
    dtype: real
    default: samp_rate
-   id: output_rate
    label: Output Rate (S/s)
    dtype: real
    default: '0'
-   id: bandwidth
    label: Filter Width (Hz)
    category: Advanced
    dtype: real
    default: '0'
    hide: ${ 'none' if bandwidth else 'part' }

inputs:
-   domain: stream
    dtype: complex

outputs:
-   domain: stream
    dtype: complex

asserts:
- ${ len(labels) > 0 }
- ${ sample_rate >= 0 }
- ${ 0 <= output_rate <= 100 * sample_rate }
- ${ 0 <= bandwidth <= output_rate }

templates:
    imports: from gnuradio import paralimr
    make: |-
        paralimr.gate(
            labels=${labels},
            sample_rate=${sample_rate},
            output_rate=${output_rate},
            bandwidth=${bandwidth})
    callbacks:
    - set_labels(${labels})
    - set_sample_rate(${sample_rate})

documentation: |-
    Passes only the spans with chosen labels, so that a demodulator gets only its own signal.

    Input:
      The output of a Modulation Classifier.

    Output:
      Those spans, one after another, with their tags. Nothing comes out between them.

    Parameters:
      Labels: the spans to pass, with commas between them. One that the model lacks is logged.
      Sample Rate: of this block's input; 0 takes the classifier's.
      Output Rate: 0 passes samples as they are. Otherwise each signal is centred, filtered and resampled to this rate; the classifier needs its Sample Rate for that.
      Filter Width: 0 passes 90% of the output rate. Give less to keep a neighbour out.

file_format: 1
