"""Reading ONNX models as editable layers."""
