"""The generated headers: their banner, their rendering, and writing them to a folder."""

HEADERS = ("support", "fp16", "fp16_legacy", "bf16", "fp8", "bitcast", "endian", "chipid")
INCLUDES = {"fp16_legacy": ("fp16", "bitcast"), "bf16": ("fp16",), "fp8": ("fp16", "bf16")}
