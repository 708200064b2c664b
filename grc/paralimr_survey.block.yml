id: paralimr_survey
label: Band Survey
category: '[ParalIMR]'
flags: [python]

parameters:
-   id: model
    label: Model
    dtype: file_open
    default: live
-   id: sample_rate
    label: Sample Rate (S/s)
    dtype: real
    default: samp_rate
-   id: frequency
    label: Centre Frequency (Hz)
    dtype: real
    default: '0'
-   id: bands
    label: Search Bands (Hz)
    dtype: raw
    default: '[]'
    hide: ${ 'none' if bands else 'part' }
-   id: min_snr_db
    label: Lowest SNR (dB)
    category: Advanced
    dtype: raw
    default: None
    hide: part
-   id: overload
    label: When Too Slow
    category: Advanced
    dtype: enum
    default: "'skip'"
    options: ["'skip'", "'wait'"]
    option_labels: [Skip samples, Make the stream wait]
    hide: part
-   id: device
    label: Device
    category: Advanced
    dtype: string
    default: auto
    hide: part
-   id: threads
    label: Threads (0 for all cores)
    category: Advanced
    dtype: int
    default: '0'
    hide: part

inputs:
-   domain: stream
    dtype: complex
-   domain: message
    id: model
    optional: true

outputs:
-   domain: message
    id: transmissions
    optional: true
-   domain: message
    id: bursts
    optional: true
-   domain: message
    id: coverage
    optional: true

asserts:
- ${ len(model) > 0 }
- ${ sample_rate >= 0 }
- ${ all(len(band) == 2 and band[0] < band[1] for band in bands) }

templates:
    imports: from gnuradio import paralimr
    make: |-
        paralimr.survey(
            model=${model},
            sample_rate=${sample_rate},
            frequency=(${frequency}) or None,
            bands=${bands},
            min_snr_db=${min_snr_db},
            overload=${overload},
            threads=${threads},
            device=${device})
    callbacks:
    - set_model(${model})
    - set_sample_rate(${sample_rate})
    - set_frequency((${frequency}) or None)

documentation: |-
    Finds and names every signal in the band at once.

    Input:
      Complex samples at any gain. A radio's rx_rate, rx_freq and rx_time tags are followed.
      model: a message with a name or path switches to that model while running.

    Output (all optional):
      transmissions: a dictionary when each is named (state "open") and when it ends ("closed").
      bursts: each one's own samples, centred and at a low rate, as PDUs.
      coverage: which stretches were surveyed and which skipped, for the logger and the waterfall.

    Parameters:
      Model: live, or a .pt file.
      Sample Rate: of this block's input, after any decimator; 0 takes it from tags.
      Centre Frequency: of this block's input, after any translating filter; 0 takes it from tags.
      Search Bands: such as [(-100e3, -50e3), (0, 12.5e3)] in Hz from the centre, or [] for the whole band.
      Lowest SNR: leaves out weaker transmissions; None keeps all.
      When Too Slow: by default samples are skipped, with a warning, so that a radio never waits.
      Device: auto, cpu or cuda:N.
      Threads: how many cores its networks may use; 0 is all.

file_format: 1
