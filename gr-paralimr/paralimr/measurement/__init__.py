"""What a demodulator has to know of a signal. What cannot be measured is None, never guessed."""
