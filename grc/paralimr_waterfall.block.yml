id: paralimr_waterfall
label: QT GUI Survey Waterfall
category: '[ParalIMR]'
flags: [python]

parameters:
-   id: seconds
    label: Seconds
    dtype: real
    default: '10'
-   id: sample_rate
    label: Sample Rate (S/s)
    category: Advanced
    dtype: real
    default: '0'
    hide: part
-   id: frequency
    label: Centre Frequency (Hz)
    category: Advanced
    dtype: real
    default: '0'
    hide: part
-   id: gui_hint
    label: GUI Hint
    dtype: gui_hint
    hide: part

inputs:
-   domain: stream
    dtype: complex
-   domain: message
    id: transmissions
-   domain: message
    id: coverage

asserts:
- ${ 0.1 <= seconds <= 3600 }
- ${ sample_rate >= 0 }

templates:
    imports: from gnuradio import paralimr
    make: |-
        <% win = 'self._%s_win' % id %>\
        paralimr.waterfall(${sample_rate}, frequency=(${frequency}) or None, seconds=${seconds})
        ${win} = self.${id}.widget()
        ${gui_hint() % win}

documentation: |-
    A scrolling waterfall with a labelled box on each transmission, and a list of what is on the air.

    Input:
      The same samples as the Band Survey gets, and its transmissions and coverage ports.
      What the survey had to skip is shown in red.

    Parameters:
      Seconds: how much is in view.
      Sample Rate, Centre Frequency: used only until the survey has sent its own.
      GUI Hint: the widget's place, as for GNU Radio's own QT GUI blocks.

file_format: 1
