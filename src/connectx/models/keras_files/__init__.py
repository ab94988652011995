"""Opening the files of any Keras from 2.0 on, without running any code from them."""
