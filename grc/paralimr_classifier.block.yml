id: paralimr_classifier
label: Modulation Classifier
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
    hide: part
-   id: emit
    label: Tag
    dtype: string
    default: change
    options: [change, every]
    option_labels: [Changes, Every verdict]
-   id: band
    label: Search Band (Hz)
    dtype: real_vector
    default: '[]'
    hide: ${ 'none' if band else 'part' }
-   id: tune
    label: Find and Centre Signal
    category: Advanced
    dtype: enum
    default: None
    options: [None, 'True', 'False']
    option_labels: [As the model says, 'Yes', 'No']
    hide: part
-   id: max_delay
    label: Max Delay (s)
    category: Advanced
    dtype: real
    default: '0'
    hide: part
-   id: overload
    label: When Too Slow
    category: Advanced
    dtype: enum
    default: "'skip'"
    options: ["'skip'", "'wait'"]
    option_labels: [Skip classifying, Make the stream wait]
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
-   id: engine
    label: Engine
    category: Advanced
    dtype: enum
    default: "'auto'"
    options: ["'auto'", "'openvino'", "'torchscript'"]
    option_labels: [Fastest, OpenVINO, TorchScript]
    hide: part
-   id: labels
    label: Plain TorchScript Labels
    category: Advanced
    dtype: raw
    default: '[]'
    hide: part
-   id: window
    label: Plain TorchScript Window (samples)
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
-   domain: stream
    dtype: complex
    optional: true
-   domain: message
    id: verdicts
    optional: true

asserts:
- ${ len(model) > 0 }
- ${ emit in ('change', 'every') }
- ${ sample_rate >= 0 }
- ${ max_delay >= 0 }
- ${ window >= 0 }
- ${ len(band) == 0 or (len(band) == 2 and band[0] < band[1]) }

templates:
    imports: from gnuradio import paralimr
    make: |-
        paralimr.classifier(
            model=${model},
            sample_rate=${sample_rate},
            emit=${emit},
            frequency=(${frequency}) or None,
            tune=${tune},
            band=tuple(${band}) or None,
            max_delay=${max_delay},
            overload=${overload},
            threads=${threads},
            device=${device},
            engine=${engine},
            labels=${labels},
            window=${window})
    callbacks:
    - set_model(${model})
    - set_sample_rate(${sample_rate})
    - set_frequency((${frequency}) or None)

documentation: |-
    Recognises the modulation of a complex stream.

    Input:
      Complex samples at any gain. A radio's rx_rate, rx_freq and rx_time tags are followed.
      model: a message with a name or path switches to that model while running.

    Output (both optional):
      The same samples and tags, with two more on the first sample of each verdict's span:
      modulation (the label) and modulation_info (the verdict as a dictionary).
      A modulation_setup tag tells a gate or recorder the model's labels, the rate and the centre.
      verdicts: the same dictionary as a message.

    Parameters:
      Model: live (real signals), rml2016 (RadioML-like signals at 8 samples a symbol), or a .pt file.
      Sample Rate: of this block's input, after any decimator; 0 takes it from tags. With it, verdicts carry frequencies and times.
      Centre Frequency: of this block's input, after any translating filter; 0 takes it from tags.
      Tag: only where the verdict changes, or every verdict.
      Search Band: [low, high] in Hz from the centre, or [] for the whole band.
      Find and Centre Signal: overrides the model's own setting.
      Max Delay: the most of the stream to hold back. With 0, samples wait for their verdict.
      When Too Slow: by default every sample passes at the sample rate, and those that could not be classified get a modulation_skipped tag with their count. A file that nothing paces is never skipped.
      Device: auto, cpu or cuda:N.
      Threads: how many cores its networks may use; 0 is all.
      Engine: leave at Fastest, unless you want plain float32 TorchScript to compare with. That runs code from the model file.
      Plain TorchScript Labels and Window: for a classifier made elsewhere, such as ["BPSK", "FM"] and 128.

file_format: 1
