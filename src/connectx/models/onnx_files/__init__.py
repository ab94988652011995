"""Reading ONNX files, which is how models come from PyTorch. It needs the `onnx` extra."""
