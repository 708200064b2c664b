id: paralimr_display
label: QT GUI Modulation Display
category: '[ParalIMR]'
flags: [python]

parameters:
-   id: title
    label: Title
    dtype: string
    default: Modulation
-   id: history
    label: History (rows)
    category: Advanced
    dtype: int
    default: '8'
    hide: part
-   id: gui_hint
    label: GUI Hint
    dtype: gui_hint
    hide: part

inputs:
-   domain: message
    id: verdicts

asserts:
- ${ 0 <= history <= 1000 }

templates:
    imports: from gnuradio import paralimr
    make: |-
        <% win = 'self._%s_win' % id %>\
        paralimr.display(title=${title}, history=${history})
        ${win} = self.${id}.widget()
        ${gui_hint() % win}

documentation: |-
    Shows the latest signal's label and confidence, in grey between bursts, and the labels before it.

    Input:
      verdicts: from a Modulation Classifier, or from `paralimr serve --pmt` through a ZMQ SUB Message Source.
      Set the classifier's Tag to "Every verdict" to see confidence and SNR move between changes.

    Parameters:
      Title: shown above the label.
      History: how many changes to list; 0 hides the list.
      GUI Hint: the widget's place, as for GNU Radio's own QT GUI blocks.

file_format: 1
